//! The counts of a profile that a module holds beside the weights of its edges, in the metadata that LLVM has for them.

use crate::{AttachmentKind, Global, Int, MetadataOperand, Module, Node, NodeData};

const ENTRY_COUNT: &str = "function_entry_count";
const SUMMARY: &str = "ProfileSummary";
const DETAILS: &str = "DetailedSummary";

/// The shares of all counts, in millionths, that a summary describes.
const CUTOFFS: [u64; 7] = [500_000, 900_000, 950_000, 990_000, 999_000, 999_990, 999_999];

impl Module {
    /// How often `function` was called in a profile, if that is known.
    #[inline]
    pub fn entry_count(&self, function: Global) -> Option<u64> {
        let is_profile =
            |kind| matches!(kind, AttachmentKind::Other(name) if *self.symbols[name] == *b"prof");
        let attached = &self.metadata.attachments[self.globals[function].attachments];
        let &(_, node) = attached.iter().find(|entry| is_profile(entry.0))?;
        number(labelled(self.metadata.operands(node)?, ENTRY_COUNT)?).filter(|&count| count != u64::MAX)
    }

    /// States how often `function`, which is a definition, was called.
    pub fn set_entry_count(&mut self, function: Global, count: u64) {
        let (kind, metadata) =
            (AttachmentKind::Other(self.symbols.intern(b"prof"[..].into())), &self.metadata);
        let node = metadata.intern(NodeData::Tuple {
            operands: [text(ENTRY_COUNT), int(64, count)].into(),
            distinct: false,
        });
        let others =
            metadata.attachments[self.globals[function].attachments].iter().filter(|entry| entry.0 != kind);
        self.globals[function].attachments =
            metadata.attachments.intern(others.copied().chain([(kind, node)]).collect());
    }

    /// The least of the largest counts that make up `millionths` of the whole program's, if the module has a summary of those.
    pub fn least_count_within(&self, millionths: u64) -> Option<u64> {
        let operands = |operand: &MetadataOperand| self.metadata.operands(operand.as_node()?);
        let details = operands(self.profile_summary()?)?
            .iter()
            .find_map(|entry| labelled(operands(entry)?, DETAILS))?;
        operands(details)?.iter().find_map(|entry| match operands(entry)? {
            [cutoff, least, ..] if number(cutoff)? >= millionths => number(least),
            _ => None,
        })
    }

    /// Gives the module a summary of the whole program's `counts`, unless it has one. `entry_counts` are among those.
    pub fn summarise_profile(&mut self, mut counts: Vec<u64>, entry_counts: &[u64]) {
        if self.profile_summary().is_some() {
            return;
        }
        let (counters, total) =
            (counts.len() as u64, counts.iter().map(|&count| u128::from(count)).sum::<u128>());
        counts.retain(|&count| count > 0);
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let mut tuple = |operands: &[_]| MetadataOperand::Node(self.metadata.add_tuple(operands.into()));
        let (mut taken, mut sum) = (0, 0);
        let details = CUTOFFS.map(|cutoff| {
            while sum * 1_000_000 < total * u128::from(cutoff) {
                (taken, sum) = (taken + 1, sum + u128::from(counts[taken]));
            }
            tuple(&[
                int(32, cutoff),
                int(64, counts[..taken].last().map_or(1, |&least| least)),
                int(32, taken as u64),
            ])
        });
        let greatest = |counts: &[u64]| int(64, counts.iter().copied().max().unwrap_or(0));
        let fields = [
            ("ProfileFormat", text("InstrProf")),
            ("TotalCount", int(64, total.try_into().unwrap_or(u64::MAX))),
            ("MaxCount", greatest(&counts)),
            ("MaxInternalCount", greatest(&counts)),
            ("MaxFunctionCount", greatest(entry_counts)),
            ("NumCounts", int(64, counters)),
            ("NumFunctions", int(64, entry_counts.len() as u64)),
            (DETAILS, tuple(&details)),
        ];
        let fields = fields.map(|(name, value)| tuple(&[text(name), value]));
        let summary = tuple(&fields);
        // The 1 tells a linker that all modules must agree on this flag.
        let flag = self.metadata.add_tuple([int(32, 1), text(SUMMARY), summary].into());
        self.add_flag(flag);
    }

    fn profile_summary(&self) -> Option<&MetadataOperand> {
        let flags = self.metadata.list_named(FLAGS);
        flags.iter().find_map(|&flag| labelled(self.metadata.operands(flag)?.get(1..)?, SUMMARY))
    }

    fn add_flag(&mut self, flag: Node) {
        match self.metadata.named.iter_mut().find(|(name, _)| **name == *FLAGS.as_bytes()) {
            Some((_, flags)) => flags.push(flag),
            None => self.metadata.named.push((FLAGS.as_bytes().into(), vec![flag])),
        }
    }
}

const FLAGS: &str = "llvm.module.flags";

/// The second of `operands`, if the first is `label`.
fn labelled<'a>(operands: &'a [MetadataOperand], label: &str) -> Option<&'a MetadataOperand> {
    match operands {
        [MetadataOperand::String(own), value, ..] if **own == *label.as_bytes() => Some(value),
        _ => None,
    }
}

fn number(operand: &MetadataOperand) -> Option<u64> {
    if let MetadataOperand::Constant(constant) = operand { constant.as_int()?.to_u64() } else { None }
}

fn int(width: u32, number: u64) -> MetadataOperand {
    MetadataOperand::Constant(Int::new(width, number).into())
}

fn text(text: &str) -> MetadataOperand {
    MetadataOperand::String(text.as_bytes().into())
}
