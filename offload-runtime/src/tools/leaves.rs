//! The numbers within a cell in device layout, and their names.

use crate::ir::{Kind, LangItem, Record, Scalar, Step, Ty};
use crate::lower::foreign::is_padding;

/// One number of a plain type.
#[derive(Clone)]
pub struct Leaf {
    pub offset: usize,
    pub scalar: Scalar,
    pub steps: Vec<Step>,
    /// One for each `Step::Element`.
    pub indices: Vec<usize>,
    /// The enum whose tag this is.
    pub tag_of: Option<&'static Record>,
}

pub fn leaves(ty: Ty) -> Vec<Leaf> {
    let within = |step, index: Option<usize>, offset, tag_of: Option<_>, leaf: &Leaf| Leaf {
        offset: offset + leaf.offset,
        scalar: leaf.scalar,
        steps: [&[step][..], &leaf.steps].concat(),
        indices: [index.as_slice(), &leaf.indices].concat(),
        tag_of: tag_of.or(leaf.tag_of),
    };
    let mut all = Vec::new();
    match ty.kind() {
        &Kind::Scalar(scalar) => {
            all.push(Leaf { offset: 0, scalar, steps: vec![], indices: vec![], tag_of: None });
        }
        Kind::Record(record) => {
            let fields = record.fields.iter().enumerate();
            for (number, field) in fields.filter(|(_, field)| !is_padding(ty, field)) {
                let tag_of = (record.is_enum() && number == 0).then_some(record);
                let place = |leaf| within(Step::Field(number), None, field.offset, tag_of, &leaf);
                all.extend(leaves(field.ty).into_iter().map(place));
            }
        }
        &Kind::Array(element, len) => {
            let inner = leaves(element);
            for index in 0..len {
                let place =
                    |leaf| within(Step::Element, Some(index), index * element.size, None, leaf);
                all.extend(inner.iter().map(place));
            }
        }
        _ => {}
    }
    all
}

impl Leaf {
    #[inline]
    pub fn bits(&self, cell: &[u8]) -> u64 {
        let (mut bits, size) = ([0; 8], self.scalar.size());
        bits[..size].copy_from_slice(&cell[self.offset..self.offset + size]);
        u64::from_le_bytes(bits)
    }

    #[inline]
    pub fn value(&self, cell: &[u8]) -> f64 {
        match (self.scalar, self.bits(cell)) {
            (Scalar::F32, bits) => f32::from_bits(bits as u32).into(),
            (Scalar::F64, bits) => f64::from_bits(bits),
            (scalar, bits) => scalar.decode(bits) as f64,
        }
    }

    /// An integer that sorts as the value does, and in which neighbouring floats differ by 1.
    pub fn rank(&self, cell: &[u8]) -> i128 {
        let (bits, sign) = (self.bits(cell), 1 << (self.scalar.bits() - 1));
        match self.scalar.is_float() {
            true if bits & sign != 0 => -i128::from(bits ^ sign),
            _ => self.scalar.decode(bits),
        }
    }

    pub fn display(&self, cell: &[u8]) -> String {
        match self.tag_of {
            Some(record) => record.variants[self.bits(cell) as usize].name.into(),
            None => self.scalar.display(self.bits(cell)),
        }
    }

    /// Whether some bit patterns are not values.
    pub fn is_restricted(&self) -> bool {
        self.tag_of.is_some() || matches!(self.scalar, Scalar::Bool | Scalar::Char)
    }

    pub fn is_valid(&self, cell: &[u8]) -> bool {
        match (self.tag_of, self.scalar, self.bits(cell)) {
            (Some(record), _, tag) => tag < record.variants.len() as u64,
            (_, Scalar::Bool, bits) => bits < 2,
            (_, Scalar::Char, bits) => char::from_u32(bits as u32).is_some(),
            _ => true,
        }
    }
}

/// A field as the user would write it: nothing for a tag, or for the inside of a library type.
pub fn field_name(holder: Ty, field: usize) -> String {
    let record = holder.record().expect("only a record has fields");
    let is_hidden = matches!(holder.item(), Some(LangItem::Atomic | LangItem::Array));
    match is_hidden || (record.is_enum() && field == 0) {
        true => String::new(),
        false => format!(".{}", record.fields[field].name),
    }
}

/// The way into a plain value as the user would write it, such as `.velocity[2]`.
pub fn route_name(mut ty: Ty, steps: &[Step], indices: &[usize]) -> String {
    let (mut name, mut indices) = (String::new(), indices.iter());
    for step in steps {
        name += &match *step {
            Step::Field(field) => field_name(ty, field),
            _ => format!("[{}]", indices.next().expect("one for each element")),
        };
        ty = step.apply(ty);
    }
    name
}
