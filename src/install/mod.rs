//! Our entries in other tools' settings.
