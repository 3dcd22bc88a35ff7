//! The functions in which a work-group or a sub-group combines its work-items' values.

use base::Check;
use reference::Scope;

use super::Executor;
use crate::{
    functions::{Function, number::Bits, operator},
    module::{Ballot, BuiltIn, Collective, Extent, Pick},
    registers::{Lane, Register, Shadow},
    sanitizer::capitalized,
};

impl Executor<'_> {
    pub(super) fn collective(
        &mut self,
        scope: Scope,
        collective: &Collective,
        call: &BuiltIn,
        lanes: &[Lane],
    ) {
        for team in self.teams(scope, lanes) {
            let start = self.team(scope, team[0]).start;
            match (collective, call.arguments.first().copied().zip(call.result)) {
                (Collective::Elect, _) => {
                    self.set_result(call, 0, team, |lane| (lane == team[0]).into())
                }
                (Collective::Fold { function, identity, extent }, Some(registers)) => {
                    let cluster = self.cluster_size(call, 1, team);
                    for cluster in
                        team.chunk_by(|a, b| (a - start) / cluster == (b - start) / cluster)
                    {
                        self.fold(function, (*identity, *extent), registers, cluster);
                    }
                }
                (Collective::Pick(pick), Some(registers)) => {
                    self.pick(scope, *pick, call, registers, team)
                }
                (Collective::AllEqual, Some((value, _))) => {
                    self.require_initialized(value.first, team, "compares an uninitialised value");
                    let equal = operator::binary(ir::BinaryOp::Equal, value.ty.scalar, 1);
                    let is_as_first = |lane: &Lane| {
                        equal.evaluate(&[team[0], *lane].map(|it| self.argument(call, 0, it))).0
                            != 0
                    };
                    let are_equal = team[1..].iter().all(is_as_first);
                    self.set_result(call, 0, team, |_| are_equal.into());
                }
                (Collective::Ballot, Some((value, _))) => {
                    self.require_initialized(
                        value.first,
                        team,
                        "votes with an uninitialised value",
                    );
                    let voters = team.iter().filter(|it| self.argument(call, 0, **it) != 0);
                    let ballot =
                        voters.fold(0, |all, lane| all | 1u128.unbounded_shl(lane - start));
                    self.set_ballot(call, team, |_| ballot);
                }
                (_, None) => {}
            }
        }
    }

    /// The argument at this position, or else more than any team has.
    fn cluster_size(&mut self, call: &BuiltIn, position: usize, team: &[Lane]) -> Lane {
        let Some(size) = call.arguments.get(position) else { return Lane::MAX };
        self.require_same(&format!("`{}`", call.name), "cluster sizes", size.first, team);
        let size = self.argument(call, position, team[0]) as Lane;
        if !size.is_power_of_two() || u64::from(size) > self.launch.range.sub_group_size {
            self.report_here(Check::GroupFunctionMisuse, team[0], |this| {
                let most = this.launch.range.sub_group_size;
                format!("The cluster size of `{}` is {size}. It must be a power of two, and at most the sub-group size, {most}.", call.name)
            });
        }
        size.max(1)
    }

    fn fold(
        &self,
        function: &Function,
        (identity, extent): (u64, Extent),
        (from, to): (Register, Register),
        team: &[Lane],
    ) {
        let registers = self.registers;
        let put = |lane: Lane, (value, shadow): (u64, Shadow)| {
            registers.set(to.first, lane, value);
            registers.set_shadow(to.first, lane, shadow);
        };
        let mut sum = (identity, Shadow::default());
        for &lane in team {
            let (before, shadow) = (sum, registers.shadow(from.first, lane));
            sum.0 = function.evaluate(&[sum.0, registers.get(from.first, lane)]).0;
            if sum.1.bits == 0 && shadow.bits != 0 {
                sum.1 = Shadow {
                    bits: Bits::of(to.ty.scalar).wrap(u64::MAX),
                    is_computed: true,
                    ..shadow
                };
            }
            put(lane, if extent == Extent::Exclusive { before } else { sum });
        }
        if extent == Extent::All {
            team.iter().for_each(|&lane| put(lane, sum));
        }
    }

    /// The value of a work-item that is not there is uninitialised. Shuffles at a sub-group's edge often ignore it.
    fn pick(
        &mut self,
        scope: Scope,
        pick: Pick,
        call: &BuiltIn,
        (from, to): (Register, Register),
        team: &[Lane],
    ) {
        let (registers, members) = (self.registers, self.team(scope, team[0]));
        for index in &call.arguments[1..] {
            match pick {
                Pick::Broadcast | Pick::Rotate => {
                    self.require_same(&format!("`{}`", call.name), "indices", index.first, team)
                }
                _ => self.require_known(index.first, team, "shuffles by an uninitialised index"),
            }
        }
        let cluster = match pick {
            Pick::Rotate => {
                u64::from(self.cluster_size(call, 2, team)).min(self.team(scope, 0).len() as u64)
            }
            _ => 1,
        };
        for &lane in team {
            let (own, index) = (u64::from(lane - members.start), self.argument(call, 1, lane));
            let source = match pick {
                Pick::First => (team[0] - members.start).into(),
                Pick::Broadcast if call.arguments.len() > 2 => {
                    let (id, size) =
                        ([1, 2, 3].map(|it| self.argument(call, it, lane)), self.group.size);
                    if (0..3).all(|it| id[it] < size[it]) {
                        (id[2] * size[1] + id[1]) * size[0] + id[0]
                    } else {
                        u64::MAX
                    }
                }
                Pick::Broadcast | Pick::Index => index,
                Pick::Xor => own ^ index,
                Pick::Up => own.wrapping_sub(index),
                Pick::Down => own.wrapping_add(index),
                Pick::Rotate => {
                    own - own % cluster
                        + (own as i64).wrapping_add(index as i64).rem_euclid(cluster as i64) as u64
                }
            };
            let source = Lane::try_from(source)
                .ok()
                .and_then(|it| it.checked_add(members.start))
                .filter(|it| team.binary_search(it).is_ok());
            if source.is_none() && pick == Pick::Broadcast {
                self.report_here(Check::GroupFunctionMisuse, lane, |this| {
                    format!("{} asks `{}` for the value of a work-item that is not in its group, or does not make the call.", capitalized(this.who(lane)), call.name)
                });
                continue;
            }
            let missing = Shadow {
                bits: Bits::of(to.ty.scalar).wrap(u64::MAX),
                origin: self.group.site,
                ..Shadow::default()
            };
            for (to, from) in to.rows().zip(from.rows()) {
                registers.set(to, lane, source.map_or(0, |it| registers.get(from, it)));
                registers.set_shadow(
                    to,
                    lane,
                    source.map_or(missing, |it| registers.shadow(from, it)),
                );
            }
        }
    }

    pub(super) fn ballot_function(&mut self, function: Ballot, call: &BuiltIn, lanes: &[Lane]) {
        for row in call.arguments.iter().flat_map(|it| it.rows()) {
            self.require_initialized(row, lanes, "reads an uninitialised ballot");
        }
        let below = |count: u32| !u128::MAX.unbounded_shl(count);
        let value = |lane: Lane| -> u128 {
            let members = self.team(Scope::SubGroup, lane);
            let (own, all) = (lane - members.start, below(members.len() as u32));
            let words = call
                .arguments
                .first()
                .into_iter()
                .flat_map(|it| it.rows())
                .map(|it| self.registers.get(it, lane));
            let whole = words.enumerate().fold(0, |all, (index, word)| {
                all | u128::from(word).unbounded_shl(32 * index as u32)
            });
            let ballot = whole & all;
            match function {
                Ballot::Inverse => whole.unbounded_shr(own) & 1,
                Ballot::BitExtract => whole.unbounded_shr(self.argument(call, 1, lane) as u32) & 1,
                Ballot::BitCount => ballot.count_ones().into(),
                Ballot::InclusiveScan => (ballot & below(own + 1)).count_ones().into(),
                Ballot::ExclusiveScan => (ballot & below(own)).count_ones().into(),
                Ballot::FindLsb => ballot.trailing_zeros().into(),
                Ballot::FindMsb => 127u32.wrapping_sub(ballot.leading_zeros()).into(),
                Ballot::Equal => below(own + 1) & !below(own),
                Ballot::GreaterEqual => all & !below(own),
                Ballot::Greater => all & !below(own + 1),
                Ballot::LessEqual => below(own + 1),
                Ballot::Less => below(own),
            }
        };
        self.set_ballot(call, lanes, value);
    }

    /// Sets a `uint4` to 128 bits, or a scalar to the lowest.
    fn set_ballot(&self, call: &BuiltIn, lanes: &[Lane], bits: impl Fn(Lane) -> u128) {
        (0..4).for_each(|word| {
            self.set_result(call, word, lanes, |lane| (bits(lane) >> (32 * word)) as u64)
        });
    }
}
