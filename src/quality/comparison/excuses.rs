//! Makes up for what the lead-in does to results that are matched by key.
//!
//! A result from before the start can take the partner of a later one with the same key and value, which takes the
//! next one's, and so on. The last of that chain is left over, and is no fault.

use std::collections::HashMap;

use super::Print;
use super::group::Pair;

const CHAIN_BYTES: usize = 256;
/// For each lane, how many prints of one digest are told apart by their numbers.
const MOST_PRINTS: usize = 64;

/// By group and digest.
#[derive(Default)]
pub(super) struct Excuses(HashMap<(u64, u64), Chain>);

#[derive(Default)]
struct Chain {
    /// That of its latest pair.
    round: i64,
    /// For each lane, its doubtful results that have found a partner, and how many of each.
    prints: [Vec<(Print, u32)>; 2],
}

impl Excuses {
    pub fn handle_pair(&mut self, group: u64, Pair { round, doubtful, print }: Pair) {
        let key = (group, print.digest);
        let chain = if doubtful == [false; 2] { self.0.get_mut(&key) } else { Some(self.0.entry(key).or_default()) };
        let Some(chain) = chain else { return };
        chain.round = round.max(chain.round);
        for (prints, _) in chain.prints.iter_mut().zip(doubtful).filter(|&(_, doubtful)| doubtful) {
            match prints.iter().position(|(known, _)| known.agrees(&print, 0.0)) {
                Some(index) => prints[index].1 += 1,
                None if prints.len() < MOST_PRINTS => prints.push((print.clone(), 1)),
                None => {}
            }
        }
    }

    pub fn take(&mut self, group: u64, side: usize, print: &Print, tolerance: f64) -> bool {
        let mut prints = self.0.get_mut(&(group, print.digest)).into_iter().flat_map(|chain| &mut chain.prints[side]);
        prints.find(|(known, left)| *left > 0 && known.agrees(print, tolerance)).map(|(_, left)| *left -= 1).is_some()
    }

    /// `wanted` is given each chain's group, digest and latest round.
    pub fn retain(&mut self, wanted: impl Fn(u64, u64, i64) -> bool) {
        self.0.retain(|&(group, digest), chain| wanted(group, digest, chain.round));
    }

    pub fn bytes(&self) -> usize {
        self.0.len() * CHAIN_BYTES
    }
}
