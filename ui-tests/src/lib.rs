//! Tests of the attributes as users meet them: `tests/attributes` has what must work, and
//! `tests/refused` has each error message.
