//! What is known of the variables on one path. Every branch copies it and every join compares the
//! copies, so a value is shared until a path changes it.

use std::rc::Rc;

use super::Value;
use crate::ir::LocalId;

/// Sorted by local.
#[derive(Clone, Default)]
pub(super) struct Variables(Vec<(LocalId, Rc<Value>)>);

impl Variables {
    fn find(&self, local: LocalId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&local, |known| known.0)
    }

    pub fn get(&self, local: LocalId) -> Option<&Value> {
        Some(&self.0[self.find(local).ok()?].1)
    }

    pub fn get_mut(&mut self, local: LocalId) -> &mut Value {
        let position = self.find(local).unwrap_or_else(|position| {
            self.0.insert(position, (local, Rc::default()));
            position
        });
        Rc::make_mut(&mut self.0[position].1)
    }

    /// Keeps those that the `others` have too. `either` gives the value of one that they may differ on.
    pub fn join(&mut self, others: &[Variables], mut either: impl FnMut(&[&Value]) -> Value) {
        let mut rests = Vec::from_iter(others.iter().map(|other| &other.0[..]));
        self.0.retain_mut(|(local, value)| {
            let (mut is_in_all, mut is_shared) = (true, true);
            for rest in &mut rests {
                while rest.first().is_some_and(|first| first.0 < *local) {
                    *rest = &rest[1..];
                }
                match rest.first() {
                    Some((first, other)) if first == local => is_shared &= Rc::ptr_eq(value, other),
                    _ => is_in_all = false,
                }
            }
            if is_in_all && !is_shared {
                let others = rests.iter().map(|rest| &*rest[0].1);
                *value = Rc::new(either(&Vec::from_iter([&**value].into_iter().chain(others))));
            }
            is_in_all
        });
    }
}
