//! Ordering moves that are to happen at once.
//!
//! A move is ready when no other that is still to be made reads the register that it writes. When none is ready, those
//! that remain form cycles, and saving one register of a cycle in a spare one makes the move that writes it ready.

use rustc_hash::FxHashMap;

use super::{Move, Register, Source};

/// Moves that, one after the other, do what `parallel` does at once. `spare` gives a new register like a given one.
pub(super) fn sequence(parallel: &[Move], mut spare: impl FnMut(Register) -> Register) -> Vec<Move> {
    let needed = || parallel.iter().filter(|step| step.from != Source::Register(step.to));
    let mut pending: FxHashMap<Register, Source> = needed().map(|step| (step.to, step.from)).collect();
    let mut readers = FxHashMap::<Register, u32>::default();
    for step in needed() {
        if let Source::Register(read) = step.from {
            *readers.entry(read).or_default() += 1;
        }
    }
    let mut moves = Vec::with_capacity(pending.len());
    for step in needed() {
        // Making one move may make ready the one that overwrites what it read, and so on.
        let mut to = step.to;
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = pending.remove(&to)
        {
            moves.push(Move { to, from });
            let Source::Register(read) = from else { break };
            readers.entry(read).and_modify(|count| *count -= 1);
            to = read;
        }
    }
    for &Move { to: first, .. } in needed() {
        if !pending.contains_key(&first) {
            continue;
        }
        let saved = spare(first);
        moves.push(Move { to: saved, from: Source::Register(first) });
        let mut to = first;
        while let Some(Source::Register(read)) = pending.remove(&to) {
            moves.push(Move { to, from: Source::Register(if read == first { saved } else { read }) });
            to = read;
        }
    }
    moves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_feeding_five_registers_from_six_comes_out_right() {
        for code in 0..6u32.pow(5) {
            let sources: Vec<u32> = (0..5).map(|digit| code / 6u32.pow(digit) % 6).collect();
            let parallel: Vec<Move> = (0..)
                .zip(&sources)
                .map(|(to, &from)| Move { to: Register(to), from: Source::Register(Register(from)) })
                .collect();
            let mut contents: Vec<u32> = (0..7).collect();
            for step in sequence(&parallel, |_| Register(6)) {
                let Source::Register(from) = step.from else { panic!("no value was a source") };
                contents[step.to.index()] = contents[from.index()];
            }
            assert_eq!((&contents[..5], contents[5]), (&sources[..], 5));
        }
    }
}
