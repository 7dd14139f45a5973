//! Which memory a kernel can touch, and whether its clauses allow that.

mod target;

use std::collections::HashMap;

use super::relevance::{has_variable_bits, relevant_locals};
use crate::ir::*;

/// How a region is used. A region is a capture's inline part, or what one pointer in it points to.
#[derive(Clone, Copy, Debug)]
pub struct RegionUse {
    pub read: bool,
    pub write: bool,
    /// A `&mut` to something above it got away. It is written unless a `&` lies in between.
    pub lent: bool,
    /// Written by atomics.
    pub shared: bool,
    /// Read by atomics, which the host may write at any time.
    pub loaded: bool,
    pub at: Location,
}

impl RegionUse {
    pub fn changes(&self) -> bool {
        self.write || self.lent || self.shared
    }
}

pub struct Usage {
    pub regions: HashMap<Path, RegionUse>,
    /// The outermost arrays and slices whose elements are written, and what a target writes whole.
    pub written: Vec<Path>,
    /// The places that are written, down to their fields.
    changed: Vec<Path>,
    /// Places above any index whose pointers were copied, so that all below them may be used.
    pub handed_out: Vec<Path>,
    /// For each local, whether an index, a bound or a branch depends on it.
    pub relevant: Vec<bool>,
    /// One of those is a shift by a variable, or is masked by one.
    pub has_variable_bits: bool,
}

pub fn is_shared_write(ty: Ty) -> bool {
    matches!(ty.item(), Some(LangItem::Atomic | LangItem::Tally | LangItem::Append))
}

pub fn writes(usage: Use) -> bool {
    matches!(usage, Use::Write | Use::Lend | Use::Borrow { mutable: true })
}

fn prefix(path: &Path, len: usize) -> Path {
    Path { capture: path.capture, steps: path.steps[..len].to_vec() }
}

/// The regions that lie on the way to a path, outermost first.
pub fn regions_along(path: &Path) -> impl Iterator<Item = Path> {
    let ends = (0..=path.steps.len()).filter(|&end| end == 0 || path.steps[end - 1] == Step::Deref);
    ends.map(|end| prefix(path, end))
}

/// Visits every position under a path, the path included.
fn each_under(path: Path, ty: Ty, visit: &mut impl FnMut(&Path, Ty)) {
    visit(&path, ty);
    let steps = match ty.kind() {
        Kind::Record(record) => (0..record.fields.len()).map(Step::Field).collect(),
        Kind::Array(..) | Kind::Slice(_) => vec![Step::Element],
        Kind::Ref(_) | Kind::Owned(_) => vec![Step::Deref],
        Kind::Scalar(_) | Kind::Never => Vec::new(),
    };
    steps.into_iter().for_each(|step| each_under(path.join(step), step.apply(ty), visit));
}

impl Usage {
    pub fn of(kernel: &Kernel) -> Result<Usage, Refusal> {
        let relevant = relevant_locals(kernel);
        let mut usage = Usage {
            regions: HashMap::new(),
            written: Vec::new(),
            changed: Vec::new(),
            handed_out: Vec::new(),
            has_variable_bits: has_variable_bits(kernel, &relevant),
            relevant,
        };
        let touches = kernel.touches();
        for touch in &touches {
            usage.record(kernel, touch).map_err(|message| Refusal { at: touch.at, message })?;
        }
        if let Some(target) = &kernel.target {
            return usage.of_target(kernel, target);
        }
        for touch in &touches {
            usage
                .check_route(kernel, touch)
                .map_err(|message| Refusal { at: touch.at, message })?;
        }
        Ok(usage)
    }

    fn region(&mut self, path: &Path, at: Location) -> &mut RegionUse {
        let region = regions_along(path).last().expect("the capture itself");
        let unused =
            RegionUse { read: false, write: false, lent: false, shared: false, loaded: false, at };
        self.regions.entry(region).or_insert(unused)
    }

    fn record(&mut self, kernel: &Kernel, touch: &Touch) -> Result<(), String> {
        let (path, at) = (Path::of(&touch.place).expect("only captures are touched"), touch.at);
        if kernel.target.is_some() && matches!(touch.usage, Use::Borrow { .. }) {
            // Each use that is made of the reference follows, and no other iteration can object to it.
            return Ok(());
        }
        if writes(touch.usage) {
            check_writable(kernel, &path)?;
            let cells = path.steps.iter().position(|step| *step == Step::Element);
            // A target has only one iteration.
            let Some(cells) = cells.or(kernel.target.as_ref().map(|_| path.steps.len())) else {
                let name = kernel.name(&path);
                return Err(format!(
                    "every iteration may write all of `{name}`. Index it in the loop body, or use \
                     `reduction(op: {name})` or an `Atomic`"
                ));
            };
            if !self.written.contains(&prefix(&path, cells)) {
                self.written.push(prefix(&path, cells));
            }
            if !self.changed.contains(&path) {
                self.changed.push(path.clone());
            }
        }
        if matches!(touch.usage, Use::Borrow { .. }) {
            return Ok(());
        }
        let mut on_the_way: Vec<_> = regions_along(&path).collect();
        on_the_way.pop();
        on_the_way.iter().for_each(|region| self.region(region, at).read = true);
        let access = self.region(&path, at);
        access.read |= touch.usage != Use::Write;
        access.write |= writes(touch.usage);
        access.shared |= matches!(touch.usage, Use::Shared | Use::Reduce);
        let mut shared: Vec<_> = (0..=path.steps.len()).map(|len| prefix(&path, len)).collect();
        shared.retain(|above| is_shared_write(kernel.ty_at(above)));
        let is_atomic =
            |above: &mut Path| *above != path && kernel.ty_at(above).is(LangItem::Atomic);
        access.loaded |= touch.usage == Use::Read && shared.pop_if(is_atomic).is_some();
        if matches!(touch.usage, Use::Read | Use::Lend) {
            if touch.place.ty.has_pointers && !path.steps.contains(&Step::Element) {
                self.handed_out.push(path.clone());
            }
            each_under(path.clone(), kernel.ty_at(&path), &mut |under, ty| {
                let access = self.region(under, at);
                access.read = true;
                access.lent |= touch.usage == Use::Lend;
                if is_shared_write(ty) {
                    shared.push(under.clone());
                }
            });
        }
        for path in shared {
            check_writable(kernel, &path)?;
            match kernel.ty_at(&path) {
                ty if ty.is(LangItem::Atomic) => self.region(&path, at).shared = true,
                ty => each_under(path, ty, &mut |under, _| {
                    if under.steps.last() == Some(&Step::Deref) {
                        self.region(under, at).shared = true;
                    }
                }),
            }
        }
        Ok(())
    }

    /// On the CPU, a reference to all of a buffer must not exist while other threads write it. So
    /// each use of a written buffer has to start from an index in the loop body.
    fn check_route(&self, kernel: &Kernel, touch: &Touch) -> Result<(), String> {
        let path = Path::of(&touch.place).expect("only captures are touched");
        for buffer in &self.written {
            let whole = if path.contains(buffer) {
                match touch.usage {
                    Use::Length => false,
                    Use::Borrow { .. } => !buffer.steps[path.steps.len()..].contains(&Step::Deref),
                    _ => true,
                }
            } else {
                buffer.contains(&path) && touch.borrowed_at.is_some_and(|n| n <= buffer.steps.len())
            };
            if whole {
                let name = kernel.name(buffer);
                return Err(format!(
                    "the loop writes `{name}`, and here reaches it through a reference to all of \
                     it. Split the borrow: index `{name}` in the loop body, and give functions \
                     `&{name}[i]`, `&mut {name}[lo..hi]` or just the fields that they read"
                ));
            }
        }
        self.check_by_value(kernel, touch, &path)?;
        let reduced = kernel.reductions.iter().flat_map(|all| all.captures.iter().copied());
        let arrays = kernel.array_reductions.iter().map(|array| array.capture);
        let private = kernel.privates.iter().map(|&(capture, _)| capture);
        for capture in reduced.chain(arrays).chain(private).filter(|&c| c != path.capture) {
            let name = &kernel.captures[capture].name;
            let mut reaches =
                (0..=path.steps.len()).any(|n| kernel.name(&prefix(&path, n)) == *name);
            if matches!(touch.usage, Use::Read | Use::Lend) {
                each_under(path.clone(), kernel.ty_at(&path), &mut |under, _| {
                    reaches |= kernel.name(under) == *name;
                });
            }
            if reaches && touch.usage != Use::Length {
                return Err(format!(
                    "each thread has its own `{name}`, but this reaches the original; name it \
                     directly in the loop body, and pass it to functions that need it"
                ));
            }
        }
        Ok(())
    }

    /// The cells of an `independent` buffer are copied in and out, which only suits plain numbers.
    fn check_by_value(&self, kernel: &Kernel, touch: &Touch, path: &Path) -> Result<(), String> {
        let (ty, is_promised) =
            (touch.place.ty, kernel.independent.iter().any(|p| p.contains(path)));
        if !is_promised || !path.steps.contains(&Step::Element) || touch.usage == Use::Length {
            return Ok(());
        }
        let is_written = self.written.iter().any(|buffer| buffer.contains(path));
        if ty.contains(&is_shared_write) || (is_written && ty.contains(&Ty::is_tied_to_host)) {
            return Err(format!(
                "`{}` is `independent`, so the loop can only use numbers, or arrays or structs of \
                 them, in it, not a `{ty}`; index down to those, or promise less",
                kernel.name(path)
            ));
        }
        Ok(())
    }

    /// Whether the value at this path can change during the loop.
    pub fn may_change(&self, path: &Path) -> bool {
        let region = regions_along(path).last().expect("the capture itself");
        self.written.iter().any(|buffer| buffer.contains(path))
            || self
                .regions
                .get(&region)
                .is_some_and(|access| access.shared && !region.steps.is_empty())
    }

    /// Whether the loop leaves a value as it is, though it may write others in the same element. The
    /// size of each level of a multigrid is such a value.
    pub fn is_spared(&self, kernel: &Kernel, path: &Path) -> bool {
        let is_atomic = |region| self.regions.get(&region).is_some_and(|access| access.shared);
        !kernel.is_swapped(path)
            && !regions_along(path).any(is_atomic)
            && !self.changed.iter().any(|changed| changed.overlaps(path))
    }

    /// Whether not even an atomic can change it, as one may a capture's inline part.
    pub fn is_constant(&self, path: &Path) -> bool {
        let is_shared = self.regions.get(&prefix(path, 0)).is_some_and(|region| region.shared);
        !self.may_change(path) && (!is_shared || path.steps.contains(&Step::Deref))
    }
}

fn check_writable(kernel: &Kernel, path: &Path) -> Result<(), String> {
    let name = kernel.name(path);
    if !kernel.writable.iter().any(|allowed| allowed.contains(path)) {
        let place = name.split('[').next().unwrap_or(&name);
        return Err(format!("the loop can write `{name}`, so it needs `map(tofrom: {place})`"));
    }
    for (len, step) in path.steps.iter().enumerate() {
        let holder = kernel.ty_at(&prefix(path, len));
        if let (Step::Field(field), Some(record)) = (step, holder.record())
            && record.fields[*field].read_only
        {
            return Err(format!(
                "the loop can write `{name}`, but field `{}` of `{holder}` is marked \
                 `#[offload(map(to))]`; remove that attribute",
                record.fields[*field].name
            ));
        }
    }
    Ok(())
}
