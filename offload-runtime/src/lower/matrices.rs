//! The matrices and points of `nalgebra`. A matrix is an array of columns, and a point holds a vector.

use super::composite::family;
use super::value::Value;
use super::{Flow, Lowerer};
use crate::ir::*;

pub fn is_matrix(ty: Ty) -> bool {
    family(ty) == Some("SMatrix")
}

pub fn is_point(ty: Ty) -> bool {
    family(ty) == Some("Point")
}

/// The numbers of rows and columns of a matrix, or of a point's vector.
fn size_of(ty: Ty) -> (usize, usize) {
    let inner = Step::Field(0).apply(ty);
    match (&inner.kind, inner.element().map(Ty::kind)) {
        (&Kind::Array(_, columns), Some(&Kind::Array(_, rows))) => (rows, columns),
        _ => size_of(inner),
    }
}

/// The row and column of a name such as `y` or `m23`.
fn coordinate(name: &str, (rows, columns): (usize, usize)) -> Option<(usize, usize)> {
    let (row, column) = match *name.as_bytes() {
        [b'm', row @ b'1'..=b'6', column @ b'1'..=b'6'] => {
            ((row - b'1').into(), (column - b'1').into())
        }
        [letter] => {
            b"xyzwab".iter().position(|&known| known == letter).map(|k| (k % rows, k / rows))?
        }
        _ => return None,
    };
    (row < rows && column < columns).then_some((row, column))
}

impl Lowerer {
    /// The number that the host reaches by this name, through `Deref`.
    pub(super) fn coordinate(&mut self, value: &Value, name: &str) -> Flow<Option<Value>> {
        let ty = value.ty();
        let size = (is_matrix(ty) || is_point(ty)).then(|| size_of(ty));
        let Some((row, column)) = size.and_then(|size| coordinate(name, size)) else {
            return Ok(None);
        };
        let mut numbers = self.spill(value.clone())?;
        while numbers.place.ty.record().is_some() {
            numbers = numbers.project(Proj::Field(0));
        }
        let [column, row] = [column, row].map(|at| Proj::Index(Operand::index(at)));
        Ok(Some(Value::At(numbers.project(column).project(row))))
    }

    /// The intrinsics on matrices, or `None` if this is another.
    pub(super) fn matrix_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let first = arguments.first().map(Value::ty);
        let peeled = std::iter::successors(first, |ty| ty.target()).last();
        let size = || size_of(peeled.expect("a matrix"));
        let constant = |at: usize| match arguments[at] {
            Value::Const(_, number) => number as usize,
            _ => unreachable!("a size is a constant"),
        };
        Ok(Some(match name {
            "rows" => self.value(Operand::index(size().0)),
            "columns" => self.value(Operand::index(size().1)),
            "has_shape" => Value::bool(size() == (constant(1), constant(2))),
            "is_point" => Value::bool(peeled.is_some_and(is_point)),
            // `matrix(rows, columns, f)` calls `f(row, column)` for each number, column by column.
            "matrix" => self.matrix((constant(0), constant(1)), |this, row, column| {
                let position = [row, column].map(|at| this.value(Operand::index(at)));
                this.invoke(arguments[2].clone(), position.into())
            })?,
            "by_rows" => {
                let size = size_of(self.result_ty());
                let matrix = self
                    .matrix(size, |_, row, column| Ok(arguments[row * size.1 + column].clone()))?;
                self.reshape(matrix)?
            }
            _ => return Ok(None),
        }))
    }

    fn matrix(
        &mut self,
        (rows, columns): (usize, usize),
        mut number: impl FnMut(&mut Self, usize, usize) -> Flow,
    ) -> Flow {
        if rows * columns == 0 {
            return self.refuse("offloaded code cannot compute with a matrix that has no numbers");
        }
        let mut data = Vec::new();
        for column in 0..columns {
            let numbers =
                (0..rows).map(|row| number(self, row, column)).collect::<Flow<Vec<_>>>()?;
            data.push(self.array(numbers[0].ty().array(rows), numbers)?);
        }
        let data = self.array(data[0].ty().array(columns), data)?;
        self.library_record("SMatrix", vec![("data", data)])
    }
}
