//! Prints a program as CUDA C++, statement for statement. The same text builds for `emu`: the prelude
//! hides the difference.

mod expressions;
mod statements;
mod types;

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::ir::*;

/// What a kernel on `emu` shares with the code that runs its threads.
pub const EMULATED_THREAD: &str = include_str!("prelude/emulated_thread.h");

const PRELUDE: [&str; 6] = [
    include_str!("prelude/basics.cuh"),
    EMULATED_THREAD,
    include_str!("prelude/emulated.cuh"),
    include_str!("prelude/cuda.cuh"),
    include_str!("prelude/numbers.cuh"),
    include_str!("prelude/atomics.cuh"),
];

/// A program, ready for a device's compiler.
pub struct Source {
    pub text: String,
    /// The name of each kernel in it.
    pub entries: Vec<String>,
    pub fast_math: bool,
}

struct Printer<'a> {
    parameters: &'a Parameters,
    kernel: &'a Kernel,
    /// Its name, which those of its functions start with.
    entry: String,
    types: types::Types,
    /// The C++ name of each of its locals, and each file's name as it is safe to print.
    names: Vec<OnceCell<String>>,
    files: HashMap<&'static str, String>,
    text: String,
    line: Location,
    printed_line: Option<Location>,
    /// The kernel's shared memory so far, and its other locals' size.
    shared_bytes: usize,
    private_bytes: usize,
}

pub fn source(program: &Program) -> Source {
    let Program { parameters, kernels, fast_math } = program;
    let (kernel, (entry, types, text, printed_line, shared_bytes, private_bytes)) =
        (&kernels[0], Default::default());
    let mut printer = Printer {
        parameters,
        kernel,
        entry,
        types,
        names: Vec::new(),
        files: HashMap::new(),
        text,
        line: kernel.at,
        printed_line,
        shared_bytes,
        private_bytes,
    };
    printer.globals();
    let mut entries = Vec::new();
    for (number, kernel) in kernels.iter().enumerate() {
        entries.push(if number == 0 {
            "offload_loop".into()
        } else {
            format!("offload_loop{number}")
        });
        printer.kernel(kernel, entries[number].clone());
    }
    let (prelude, Printer { types, text, .. }) = (PRELUDE.join("\n"), printer);
    let text = format!("#define FAST_MATH {fast_math}\n{prelude}\n{}{text}", types.definitions);
    Source { text, entries, fast_math: *fast_math }
}

impl<'a> Printer<'a> {
    /// The tables and the parameters.
    fn globals(&mut self) {
        for (number, table) in
            self.kernel.tables.iter().enumerate().filter(|(_, table)| table.ty.size > 0)
        {
            let bytes = Vec::from_iter(table.bytes.iter().map(u8::to_string)).join(",");
            self.text += &format!("alignas(16) TABLE u8 table{number}[] = {{{bytes}}};\n");
        }
        let members = self.parameters.members(&self.kernel.captures).into_iter();
        let members = members.map(|(root, ty, offset)| (self.member(root), ty, offset));
        let bytes = 8 * (self.parameters.words() - self.parameters.buffers.len());
        let members = members.collect();
        let members = self.types.members(members, bytes);
        self.text += &format!("struct alignas(8) Arguments {{\n{members}}};\n\n");
    }

    fn kernel(&mut self, kernel: &'a Kernel, entry: String) {
        (self.kernel, self.entry, self.shared_bytes, self.private_bytes) = (kernel, entry, 0, 0);
        self.names = vec![OnceCell::new(); kernel.locals.len()];
        let functions = kernel.functions.iter().enumerate();
        let heads = Vec::from_iter(
            functions.map(|(number, function)| self.head(FunctionId(number), function)),
        );
        self.text.extend(heads.iter().map(|head| format!("{head};\n")));
        for (function, head) in kernel.functions.iter().zip(heads) {
            self.text += &format!("{head} {{\n");
            self.body(&function.body, &function.parameters, function.result);
            let result = function.result.filter(|result| kernel.locals[result.0].ty.size > 0);
            let returned = result
                .map_or(String::new(), |result| format!("  return {};\n", self.local(result)));
            self.text += &format!("{returned}}}\n");
        }

        let (mut declared, mut aligned, mut unpacked) =
            (String::new(), String::new(), String::new());
        for (number, buffer) in self.parameters.buffers.iter().enumerate() {
            let cell = kernel.ty_at(&buffer.path.join(Step::Element));
            let pointer =
                format!("{}{}*", if buffer.written { "" } else { "const " }, self.types.name(cell));
            declared += &format!("{pointer} __restrict__ b{number}, ");
            unpacked += &format!("({pointer})words[{number}], ");
            // Allocations are aligned to 16 bytes, so wide cells can be loaded in one piece.
            let align = 1 << (cell.size | 16).trailing_zeros();
            if align > cell.align {
                aligned += &format!(
                    "  b{number} = ({pointer})__builtin_assume_aligned(b{number}, {align});\n"
                );
            }
        }
        let Threads { block, resident, .. } =
            kernel.threads.expect("the passes have mapped it to threads");
        let bounds = resident.map_or(block.to_string(), |resident| format!("{block}, {resident}"));
        let entry = self.entry.clone();
        self.text += &format!(
            "KERNEL({bounds}) {entry}(THREAD {declared}PARAMETER(Arguments) args) {{\n{aligned}"
        );
        self.body(&kernel.body, &[], None);
        let arguments =
            format!("{unpacked}*(const Arguments*)(words + {})", self.parameters.buffers.len());
        self.text += &format!(
            "}}\nEMULATED_ENTRY({entry}, {}, {}, {arguments})\n",
            self.shared_bytes, self.private_bytes
        );
    }

    fn function_name(&self, id: FunctionId) -> String {
        format!("{}_f{}_{}", self.entry, id.0, types::identifier(self.kernel.functions[id.0].name))
    }

    fn head(&mut self, id: FunctionId, function: &Function) -> String {
        let locals = &self.kernel.locals;
        let result = function.result.map(|result| locals[result.0].ty).filter(|ty| ty.size > 0);
        let result = result.map_or("void".into(), |ty| self.types.name(ty));
        let mut parameters = String::new();
        for &parameter in
            function.parameters.iter().filter(|parameter| locals[parameter.0].ty.size > 0)
        {
            parameters +=
                &format!(", {} {}", self.types.name(locals[parameter.0].ty), self.local(parameter));
        }
        let linkage = if function.is_inlined { "DEVICE" } else { "CALLED" };
        format!(
            "{linkage} {result} {}(THREAD const Arguments& args{parameters})",
            self.function_name(id)
        )
    }

    /// All locals are declared first, since a `goto` cannot cross a declaration.
    fn body(&mut self, body: &[Stmt], parameters: &[LocalId], result: Option<LocalId>) {
        let mut locals = Vec::from_iter(result);
        walk(body, &mut |stmt| locals.extend_from_slice(&stmt.locals()));
        locals.sort_unstable();
        locals.dedup();
        for id in locals.into_iter().filter(|id| !parameters.contains(id)) {
            let Local { ty, kind, .. } = self.kernel.locals[id.0];
            let (ty_name, name) = (self.types.name(ty), self.local(id));
            if kind == LocalKind::Shared {
                self.text += &format!("  SHARED({name}, {}, {ty_name});\n", self.shared_bytes);
                self.shared_bytes += ty.size.next_multiple_of(16);
            } else if ty.size > 0 {
                self.text.extend(["  ", &ty_name, " ", &name, ";\n"]);
                self.private_bytes += ty.size;
            }
        }
        (self.line, self.printed_line) = (self.kernel.at, None);
        self.statements(body, 1);
    }
}
