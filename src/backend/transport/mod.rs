//! Cursor's three transports, behind one event type.
