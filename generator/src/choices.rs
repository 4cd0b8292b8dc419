//! The source of every decision: a seed, or a fuzzer's bytes and then a seed.

/// A stream of decisions. The same start gives the same stream.
#[derive(Clone)]
pub struct Choices<'a> {
    script: &'a [u8],
    random: fastrand::Rng,
}

impl<'a> Choices<'a> {
    /// Decisions drawn from `seed`.
    pub fn from_seed(seed: u64) -> Self {
        Self { script: &[], random: fastrand::Rng::with_seed(seed) }
    }

    /// One decision for each byte of `script`, so that a fuzzer can steer them, and random ones after that.
    pub fn from_bytes(script: &'a [u8]) -> Self {
        Self { script, ..Self::from_seed(0) }
    }

    /// A number less than `limit`.
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        match self.script.split_off_first() {
            Some(&byte) if limit <= 256 => usize::from(byte) % limit,
            _ => self.random.u32(..limit as u32) as usize,
        }
    }

    pub(crate) fn between(&mut self, least: i128, most: i128) -> i128 {
        least + self.below((most - least + 1) as usize) as i128
    }

    pub(crate) fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub(crate) fn bits(&mut self) -> i128 {
        self.random.i128(..)
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// `text` with the given chance, and otherwise nothing.
    pub(crate) fn maybe(&mut self, chance: usize, text: &'static str) -> &'static str {
        if self.percent(chance) { text } else { "" }
    }

    /// One of `items`, each as likely as its weight says.
    pub(crate) fn weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut rest = self.below(items.iter().map(|(weight, _)| weight).sum());
        for &(weight, item) in items {
            match rest.checked_sub(weight) {
                Some(left) => rest = left,
                None => return item,
            }
        }
        unreachable!("the number drawn is less than the sum of the weights")
    }

    /// One of the `items` that are `wanted`, and most often a late one.
    pub(crate) fn recent<'i, T>(&mut self, items: &'i [T], wanted: impl Fn(&T) -> bool) -> Option<&'i T> {
        let mut candidates = items.iter().rev().filter(|item| wanted(item));
        let count = candidates.clone().count();
        let reach = if self.percent(60) { count.min(3) } else { count };
        candidates.nth(self.below(reach.max(1)))
    }
}
