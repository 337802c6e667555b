//! The PTX back end of the isowave compiler (internal).
