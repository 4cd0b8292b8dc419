//! Numbered metadata, and the debug info in it. Nothing here makes a decision, so the code is the same without it.

use std::fmt::{Display, Write};

/// The nodes that every module with debug info starts with.
const PREAMBLE: &str = r#"!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "generated.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
"#;

/// The numbers below this are left for the preamble and the alias tags.
const FIRST_FREE: usize = 32;

/// A metadata node's number.
#[derive(Clone, Copy)]
pub struct Node(usize);

impl Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "!{}", self.0)
    }
}

/// The text of a module's debug info.
pub struct DebugInfo {
    pub text: String,
    count: usize,
}

impl DebugInfo {
    pub fn new() -> Self {
        Self { text: PREAMBLE.to_owned(), count: FIRST_FREE }
    }

    fn add(&mut self, node: impl Display) -> Node {
        let number = Node(self.count);
        self.count += 1;
        let _ = writeln!(self.text, "{number} = {node}");
        number
    }

    pub fn subprogram(&mut self, name: &str) -> Node {
        self.add(format_args!(
            "distinct !DISubprogram(name: \"{name}\", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)"
        ))
    }

    /// A new line of `scope`.
    pub fn location(&mut self, scope: Node) -> Node {
        let line = self.count;
        self.add(format_args!("!DILocation(line: {line}, scope: {scope})"))
    }

    /// A record of kind `value` or `declare` that ties `operand` to a new variable of `size` bytes.
    pub fn record(&mut self, scope: Node, kind: &str, operand: impl Display, size: usize) -> String {
        let (name, bits) = (self.count, size * 8);
        let ty = self.add(format_args!("!DIBasicType(name: \"t\", size: {bits}, encoding: DW_ATE_unsigned)"));
        let variable =
            self.add(format_args!("!DILocalVariable(name: \"x{name}\", scope: {scope}, type: {ty})"));
        format!("    #dbg_{kind}({operand}, {variable}, !DIExpression(), {})\n", self.location(scope))
    }
}
