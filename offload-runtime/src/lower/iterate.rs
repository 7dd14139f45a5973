//! `for` loops, and so every method that consumes a whole iterator.

use super::tree::{Expr, Pat};
use super::value::Value;
use super::{Flow, Lowerer};
use crate::ir::*;

type Visit<'a> = &'a mut dyn FnMut(&mut Lowerer, Value) -> Flow<()>;

impl Lowerer {
    pub(super) fn for_loop(
        &mut self,
        name: Option<&'static str>,
        refill: bool,
        pattern: &'static Pat,
        iterable: &'static Expr,
        body: &'static Expr,
    ) -> Flow {
        let iterable = self.expr(iterable, None)?;
        self.join(None, |this, exit| {
            this.each(iterable, refill, &mut |this, item| {
                this.pass(name, exit, |this| {
                    this.matches(pattern, item, None)?;
                    this.expr(body, None)
                })
            })?;
            Ok(Value::UNIT)
        })
    }

    /// Ranges and indexed iterators become counted loops, which the proof can bound and the device
    /// compiler can unroll, and the commonest adaptors push their items on from there. Any other
    /// iterator is pulled.
    fn each(&mut self, mut iterator: Value, refill: bool, visit: Visit) -> Flow<()> {
        if !iterator.ty().is(LangItem::Range) {
            iterator = self.iterator(iterator)?;
        }
        let part = |this: &mut Self, field| {
            let part = this.field(iterator.clone(), field)?;
            this.read(part)
        };
        match iterator.ty().item() {
            Some(kind @ (LangItem::Range | LangItem::Indexed)) => {
                let (start, end) = (part(self, "start")?, part(self, "end")?);
                let (start, end) = (self.operand(start)?, self.operand(end)?);
                self.count_with(start, end, refill, |this, position| {
                    let mut item = this.value(position);
                    if kind == LangItem::Indexed {
                        let source = this.field(iterator.clone(), "source")?;
                        item = this.method(None, "at", source, vec![item])?;
                    }
                    visit(this, item)
                })
            }
            Some(LangItem::Map) => {
                let (inner, map) = (part(self, "inner")?, self.state(&iterator, "f")?);
                self.each(inner, refill, &mut |this, item| {
                    let item = this.invoke(map.clone(), vec![item])?;
                    visit(this, item)
                })
            }
            Some(LangItem::Filter) => {
                let (inner, keep) = (part(self, "inner")?, self.state(&iterator, "keep")?);
                self.each(inner, refill, &mut |this, item| {
                    this.attempt(|this, dropped| {
                        let borrowed = this.borrow(item.clone(), false)?;
                        let kept = this.invoke(keep.clone(), vec![borrowed])?;
                        let kept = this.operand(kept)?;
                        this.require(kept, dropped)?;
                        visit(this, item).map(|()| Value::UNIT)
                    })
                })
            }
            Some(LangItem::Enumerate) => {
                let (inner, count) = (part(self, "inner")?, self.state(&iterator, "count")?);
                self.each(inner, refill, &mut |this, item| {
                    let position = this.operand(count.clone())?;
                    let next = this.binary(BinaryOp::Add, position, Operand::index(1));
                    let counter = this.spill(count.clone())?;
                    this.initialise(counter.place, this.value(next))?;
                    visit(this, Value::Tuple(vec![this.value(position), item]))
                })
            }
            Some(LangItem::Flatten) => {
                let outer = part(self, "inner")?;
                self.each(outer, false, &mut |this, inner| this.each(inner, refill, visit))
            }
            _ => {
                let state = self.store_new(iterator.clone(), "", LocalKind::Variable)?;
                self.attempt(|this, done| {
                    this.repeat(refill, |this| {
                        let next = this.method(None, "next", state.into(), Vec::new())?;
                        let item = this.payload(next, 1, done)?;
                        visit(this, item)
                    })
                })
            }
        }
    }

    /// A field of an adaptor, as a variable.
    fn state(&mut self, iterator: &Value, field: &str) -> Flow {
        let value = self.field(iterator.clone(), field)?;
        Ok(self.store_new(value, "", LocalKind::Variable)?.into())
    }
}
