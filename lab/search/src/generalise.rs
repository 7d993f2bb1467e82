//! The instructions that could serve a family: with its constants fixed, picked from a short table,
//! or given by an immediate.

use cyclesmith_lang::ops::BinaryOp::{Rotl, Rotr, Shl, Shr};
use cyclesmith_lang::ops::UnaryOp;
use cyclesmith_target::delay::MOST_WIRINGS;

use crate::Limits;
use crate::candidate::{Candidate, Meaning};
use crate::families::{Families, Family, Member};
use crate::lookup::aligned_lookup;
use crate::term::{Kind, Term};

/// A candidate must be worth at least this part of some program's cycles.
const LEAST_WORTH: f64 = 0.003;
const MOST_FIXED: usize = 8;
const LONGEST_TABLE: usize = 32;
const TABLE_LENGTHS: [usize; 9] = [2, 3, 4, 5, 6, 8, 12, 16, LONGEST_TABLE];
const WIDEST_IMMEDIATE: u32 = 12;

/// For each constant of a shape, the width that it moves bits within, if it is an amount.
fn amounts(shape: &Term) -> Vec<Option<u32>> {
    let mut found = Vec::new();
    for (place, operand) in shape.operands.iter().enumerate() {
        let is_amount = shape.has_amount() && place + 1 == shape.operands.len();
        let pair = u32::from(shape.kind == Kind::RotatePair);
        match operand.kind {
            Kind::Constant(_) => found.push(is_amount.then_some(shape.width << pair)),
            _ => found.extend(amounts(operand)),
        }
    }
    found
}

/// With no shift by nothing, and with its rotates to the right if that makes their amounts smaller.
fn tidied(term: &Term) -> Term {
    let amount = |term: &Term| match (term.kind, term.operands.last()?.kind) {
        (Kind::Binary(Rotl | Shl | Shr), Kind::Constant(by)) => Some(by),
        _ => None,
    };
    let rotates = term
        .parts()
        .into_iter()
        .filter(|term| term.kind == Kind::Binary(Rotl));
    let lean: i128 =
        (rotates.filter_map(|term| Some(2 * amount(term)? as i128 - i128::from(term.width)))).sum();
    term.mapped(&mut |mut term| match amount(&term) {
        Some(0) => term.operands.remove(0),
        Some(by) if lean > 0 && term.kind == Kind::Binary(Rotl) => {
            (term.kind, term.operands[1].kind) = (
                Kind::Binary(Rotr),
                Kind::Constant(u128::from(term.width) - by),
            );
            term
        }
        _ if term.is_conversion() => {
            let is_signed = term.kind == Kind::Unary(UnaryOp::SignExtend);
            term.operands.remove(0).converted(term.width, is_signed)
        }
        _ => term,
    })
}

/// Turns its rotates by tables to the right, if that makes their entries smaller.
fn turn_tables(meaning: &mut Meaning) {
    let table_of = |term: &Term| match (term.kind, term.operands.last()?.kind) {
        (Kind::Binary(Rotl), Kind::Varying(table)) => Some((table, u128::from(term.width))),
        _ => None,
    };
    let parts = meaning.term.parts();
    let mut turned = Vec::from_iter(parts.iter().filter_map(|term| table_of(term)));
    let uses = |&(table, _): &(usize, u128)| {
        parts
            .iter()
            .filter(|term| term.kind == Kind::Varying(table))
            .count()
    };
    let is_own = turned
        .iter()
        .all(|each| uses(each) == turned.iter().filter(|other| *other == each).count());
    turned.sort_unstable();
    turned.dedup();
    let entries = turned.iter().flat_map(|&(table, width)| {
        meaning.tables[table]
            .iter()
            .map(move |&by| 2 * by as i128 - width as i128)
    });
    if !is_own || entries.sum::<i128>() <= 0 {
        return;
    }
    for (table, width) in turned {
        meaning.tables[table]
            .iter_mut()
            .for_each(|by| *by = (width - *by) % width);
    }
    meaning.term = meaning.term.mapped(&mut |mut term| {
        if table_of(&term).is_some() {
            term.kind = Kind::Binary(Rotr);
        }
        term
    });
}

/// The shape with each constant in which the rows agree, and the columns of the others.
fn filled(shape: &Term, rows: &[&[u128]]) -> (Term, Vec<Vec<u128>>) {
    let (mut columns, mut place) = (Vec::<(u32, Vec<u128>)>::new(), 0);
    let term = shape.mapped(&mut |mut term| {
        if let Kind::Constant(_) = term.kind {
            let column = (
                term.width,
                Vec::from_iter(rows.iter().map(|row| row[place])),
            );
            place += 1;
            term.kind = match column.1.iter().all(|&each| each == column.1[0]) {
                true => Kind::Constant(column.1[0]),
                false => Kind::Varying(
                    columns
                        .iter()
                        .position(|each| *each == column)
                        .unwrap_or_else(|| {
                            columns.push(column);
                            columns.len() - 1
                        }),
                ),
            };
        }
        term
    });
    (
        tidied(&term),
        columns.into_iter().map(|(_, values)| values).collect(),
    )
}

fn with_tables(shape: &Term, members: &[&Member]) -> Meaning {
    let mut rows = Vec::from_iter(members.iter().map(|member| &member.constants[..]));
    rows.sort_unstable();
    // Every value of the immediate needs an entry, and one more of the same costs no logic.
    rows.resize(rows.len().next_power_of_two(), rows[rows.len() - 1]);
    let (term, tables) = filled(shape, &rows);
    let mut meaning = Meaning {
        term,
        immediate_bits: rows.len().ilog2(),
        tables,
        unit: None,
    };
    turn_tables(&mut meaning);
    meaning
}

fn varies(members: &[&Member], place: usize) -> bool {
    (members.iter()).any(|member| member.constants[place] != members[0].constants[place])
}

/// If the members differ in one constant, or in several that are always equal.
fn with_immediate(shape: &Term, members: &[&Member]) -> Option<Meaning> {
    let rows = Vec::from_iter(members.iter().map(|member| &member.constants[..]));
    let (term, columns) = filled(shape, &rows);
    let [values] = &columns[..] else { return None };
    let place = (0..rows[0].len()).find(|&place| varies(members, place))?;
    // A shifter by any amount costs little more, and suits code that was not profiled.
    let most = amounts(shape)[place].map_or(*values.iter().max()?, |width| u128::from(width - 1));
    Some(Meaning {
        term,
        immediate_bits: Some(most.ilog2() + 1).filter(|&bits| bits <= WIDEST_IMMEDIATE)?,
        tables: Vec::new(),
        unit: None,
    })
}

/// The subsets of a family to try, from its members in order of worth.
fn subsets<'a>(members: &[&'a Member]) -> impl Iterator<Item = Vec<&'a Member>> {
    let alone = members.iter().take(MOST_FIXED).map(|&member| vec![member]);
    let lengths = TABLE_LENGTHS
        .into_iter()
        .filter(|&length| length < members.len());
    let together = lengths
        .chain([members.len()])
        .map(|length| members[..length].to_vec());
    alone.chain(together)
}

fn of_family(
    families: &Families<'_>,
    number: usize,
    programs: usize,
    limits: &Limits,
) -> Vec<Candidate> {
    let family @ Family { members, .. } = &families.list[number];
    let worth = |member: &Member, program: Option<usize>| -> f64 {
        let sites = member.sites.iter().map(|&site| &families.sites[site]);
        let own = sites.filter(|site| program.is_none_or(|program| program == site.program));
        own.map(|site| site.worth).sum()
    };
    if members
        .iter()
        .map(|member| worth(member, None))
        .sum::<f64>()
        < LEAST_WORTH
    {
        return Vec::new();
    }
    let (shape, mut found) = (&families.shape(family), Vec::<Candidate>::new());
    for program in (0..programs)
        .map(Some)
        .chain((programs > 1).then_some(None))
    {
        let mut ranked = Vec::from_iter(
            members
                .iter()
                .map(|member| (worth(member, program), member)),
        );
        ranked.retain(|each| each.0 > 0.0);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let ranked = Vec::from_iter(ranked.into_iter().map(|(_, member)| member));
        for subset in subsets(&ranked) {
            if subset.iter().map(|member| worth(member, None)).sum::<f64>() < LEAST_WORTH {
                continue;
            }
            let fits = |meaning: &Meaning| meaning.operand_bits() <= limits.operand_bits;
            let open = with_immediate(shape, &subset).filter(fits);
            // A table is smaller than an immediate only as a few sets of wires.
            let is_wired = subset.len() <= MOST_WIRINGS
                && amounts(shape)
                    .iter()
                    .enumerate()
                    .all(|(place, width)| width.is_some() || !varies(&subset, place));
            let is_tabled = subset.len() <= LONGEST_TABLE && (open.is_none() || is_wired);
            let tabled = is_tabled.then(|| with_tables(shape, &subset)).filter(fits);
            for meaning in tabled.into_iter().chain(open) {
                let mut sites = Vec::from_iter(
                    subset
                        .iter()
                        .flat_map(|member| member.sites.iter().copied()),
                );
                match found.iter_mut().find(|each| each.meaning == meaning) {
                    Some(known) => known.sites.append(&mut sites),
                    None => found.push(Candidate {
                        meaning,
                        family: number,
                        sites,
                        cycles: 1.0,
                        stages: 1,
                    }),
                }
            }
        }
    }
    found
        .iter_mut()
        .for_each(|each| each.order_sites(&families.sites));
    found
}

pub(crate) fn candidates(
    families: &Families<'_>,
    programs: usize,
    limits: &Limits,
) -> Vec<Candidate> {
    let each = (0..families.list.len()).map(|family| of_family(families, family, programs, limits));
    let mut all = Vec::from_iter(each.flatten());
    all.extend(aligned_lookup(&all, families, limits));
    all
}
