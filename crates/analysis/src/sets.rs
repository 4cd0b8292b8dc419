//! Disjoint sets of small numbers.

/// Union-find, by size and with path halving.
pub struct DisjointSets {
    parents: Vec<usize>,
    sizes: Vec<usize>,
}

impl DisjointSets {
    /// The numbers below `count`, each in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).collect(), sizes: vec![1; count] }
    }

    /// The element that stands for the set of `element`.
    pub fn find(&mut self, mut element: usize) -> usize {
        while self.parents[element] != element {
            self.parents[element] = self.parents[self.parents[element]];
            element = self.parents[element];
        }
        element
    }

    /// Whether nothing else is in the set of `element`.
    pub fn is_alone(&self, element: usize) -> bool {
        self.parents[element] == element && self.sizes[element] == 1
    }

    /// Makes one set of those of `a` and `b`.
    pub fn join(&mut self, a: usize, b: usize) {
        let mut roots = [self.find(a), self.find(b)];
        roots.sort_by_key(|&root| self.sizes[root]);
        if let [small, large] = roots
            && small != large
        {
            self.parents[small] = large;
            self.sizes[large] += self.sizes[small];
        }
    }
}
