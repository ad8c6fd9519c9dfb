//! Decides which machine each source is from.

use std::collections::BTreeSet;

use crate::Source;

/// Sources can share a timeline only if these are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Machine {
    pub host: Option<String>,
    /// Ranks of a job that name no host may each be on another one.
    pub rank: Option<i64>,
}

pub(crate) fn machines(sources: &[Source]) -> Vec<Machine> {
    let named: Vec<Option<&str>> = sources.iter().map(named_host).collect();
    let names: BTreeSet<&str> = named.iter().flatten().copied().collect();
    let hosts: Vec<_> = named.iter().map(|name| name.map(|name| full_name(name, &names))).collect();
    let only_host = only(hosts.iter().flatten().copied());
    let several_ranks = sources.iter().filter_map(|source| source.recording.rank).collect::<BTreeSet<_>>().len() > 1;
    let machine = |(source, host): (&Source, &Option<&str>)| {
        let host = host.or(only_host).map(str::to_owned);
        Machine { rank: source.recording.rank.filter(|_| host.is_none() && several_ranks), host }
    };
    sources.iter().zip(&hosts).map(machine).collect()
}

/// In one import of one machine's files, `--host` is the user's name for that machine. Without this,
/// captures from clones of a VM, which all state the same name, could not be kept apart.
pub(crate) fn mark_aliases(imported: &mut [&mut Source]) {
    let names: BTreeSet<&str> = imported.iter().filter_map(|source| source.recording.host.as_deref()).collect();
    let one_machine = only(names.iter().map(|name| full_name(name, &names))).is_some();
    for source in imported {
        source.host_is_alias = one_machine && source.given_host.is_some();
    }
}

fn named_host(source: &Source) -> Option<&str> {
    let stated = source.recording.host.as_deref().filter(|_| !source.host_is_alias);
    stated.or(source.given_host.as_deref())
}

/// One spelling for `lab`, `LAB` and `lab.example.org`, unless `lab` is short for several names.
fn full_name<'a>(name: &'a str, names: &BTreeSet<&'a str>) -> &'a str {
    let spelling =
        |name: &'a str| names.iter().copied().rfind(|other| other.eq_ignore_ascii_case(name)).unwrap_or(name);
    let is_longer = |other: &&str| other.split_once('.').is_some_and(|(short, _)| short.eq_ignore_ascii_case(name));
    only(names.iter().copied().filter(is_longer).map(spelling)).unwrap_or_else(|| spelling(name))
}

fn only<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let first = names.next()?;
    names.all(|name| name == first).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_joins_its_only_full_name() {
        let names = BTreeSet::from(["LAB", "lab.example.org", "db", "db.east", "db.west"]);
        assert_eq!(full_name("LAB", &names), "lab.example.org");
        assert_eq!(full_name("db", &names), "db");
        assert_eq!(full_name("db.east", &names), "db.east");
    }
}
