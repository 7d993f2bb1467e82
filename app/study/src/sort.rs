//! One sort for the short lists of reports. The standard one is compiled afresh for each caller, and
//! is then larger than most of the callers.

use std::cmp::Ordering;

/// A stable sort.
pub(crate) fn sorted_by<T>(items: Vec<T>, compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let order = order(items.len(), &|a, b| compare(&items[a], &items[b]));
    let mut items = Vec::from_iter(items.into_iter().map(Some));
    Vec::from_iter(order.into_iter().filter_map(|index| items[index].take()))
}

/// Each different item, in order.
pub(crate) fn distinct<T: Ord>(items: Vec<T>) -> Vec<T> {
    let mut items = sorted_by(items, T::cmp);
    items.dedup();
    items
}

fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&a, &b| compare(a, b));
    order
}
