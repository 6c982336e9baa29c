//! Install, doctor and adapt.
