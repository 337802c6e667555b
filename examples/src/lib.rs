//! Applications, each checked against a host reference.
