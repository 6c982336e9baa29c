//! May this land?
