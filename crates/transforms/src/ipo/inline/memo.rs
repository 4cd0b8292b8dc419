//! A fact about a finished function that is worked out when it is first wanted.

use std::sync::OnceLock;

/// A lazily computed value. It depends only on the structure that holds it, and so is the same whichever thread asks first.
#[derive(Clone, Debug)]
pub(crate) struct Memo<T>(OnceLock<T>);

impl<T> Memo<T> {
    pub fn get(&self, work_out: impl FnOnce() -> T) -> &T {
        self.0.get_or_init(work_out)
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

/// A memo follows from the rest of its owner, so comparisons ignore it.
impl<T> PartialEq for Memo<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
