//! Jobs handed to Cursor, their records and the inbox.
