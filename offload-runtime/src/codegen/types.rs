//! C++ names and definitions for types. A struct is padded by hand to the offsets of its `Ty`.

use std::collections::HashMap;

use crate::ir::*;

#[derive(Default)]
pub struct Types {
    names: HashMap<Ty, String>,
    pub definitions: String,
}

/// The part of a user's name that is safe in C++. A number is always appended to it.
pub fn identifier(name: &str) -> String {
    name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect()
}

pub fn scalar(scalar: Scalar) -> &'static str {
    if scalar == Scalar::Char { "u32" } else { scalar.name() }
}

pub fn field(record: &Record, index: usize) -> String {
    format!("m{index}_{}", identifier(&record.fields[index].name))
}

pub fn literal(ty: Scalar, bits: u64) -> String {
    match ty {
        Scalar::Bool => ty.display(bits),
        Scalar::F32 => format!("transmute<f32>({bits:#x}u /* {} */)", ty.display(bits)),
        Scalar::F64 => format!("transmute<f64>({bits:#x}ull /* {} */)", ty.display(bits)),
        _ => format!("{}({bits}ull)", scalar(ty)),
    }
}

impl Types {
    pub fn name(&mut self, ty: Ty) -> String {
        match ty.kind() {
            Kind::Scalar(ty) => scalar(*ty).into(),
            Kind::Ref(target) | Kind::Owned(target) => match target.kind {
                Kind::Slice(element) => format!("Slice<{}>", self.name(element)),
                _ => format!("{}*", self.name(*target)),
            },
            Kind::Array(element, len) if ty.size > 0 => {
                format!("Array<{}, {len}>", self.name(*element))
            }
            Kind::Record(record) if ty.size > 0 => self.record(ty, record),
            _ => "Empty".into(),
        }
    }

    fn record(&mut self, ty: Ty, record: &Record) -> String {
        if let Some(name) = self.names.get(&ty) {
            return name.clone();
        }
        let fields = record.fields.iter().enumerate();
        let fields = fields.map(|(index, f)| (field(record, index), f.ty, f.offset)).collect();
        let members = self.members(fields, ty.size);
        let name = format!("T{}_{}", self.names.len(), identifier(record.name));
        let (size, align) = (ty.size, ty.align);
        self.definitions += &format!(
            "struct alignas({align}) {name} {{\n{members}}};\nstatic_assert(sizeof({name}) == {size});\n"
        );
        self.names.insert(ty, name.clone());
        name
    }

    /// Members by name, type and offset. C++ has no zero-sized ones, so those are left out.
    pub fn members(&mut self, mut fields: Vec<(String, Ty, usize)>, size: usize) -> String {
        fields.retain(|field| field.1.size > 0);
        fields.sort_by_key(|field| field.2);
        let (mut text, mut end, mut widest) = (String::new(), 0usize, 1);
        // Gaps that C++ would leave anyway stay implicit, so that copies skip them.
        let pad = |end: usize, align: usize, offset: usize| match end.next_multiple_of(align) {
            natural if natural >= offset => String::new(),
            _ => format!("  u8 pad{end}[{}];\n", offset - end),
        };
        for (name, ty, offset) in fields {
            text += &format!("{}  {} {name};\n", pad(end, ty.align, offset), self.name(ty));
            (end, widest) = (offset + ty.size, widest.max(ty.align));
        }
        text + &pad(end, widest, size)
    }
}
