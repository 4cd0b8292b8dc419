//! Adding debug information to the text of a shape, as `-g` would.

/// The nodes that every module starts with.
const PREAMBLE: &str = r#"!llvm.dbg.cu = !{!1000000}
!llvm.module.flags = !{!1000002}
!1000000 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1000001, emissionKind: FullDebug)
!1000001 = !DIFile(filename: "shape.c", directory: "/")
!1000002 = !{i32 2, !"Debug Info Version", i32 3}
!1000003 = !DISubroutineType(types: !{})
!1000004 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
"#;

/// The first number after those of the preamble, which leave room for a shape's own.
const FIRST_FREE: usize = 1_000_005;

/// `text` with a location for each instruction, and a variable for each stack slot and each integer that is used or returned.
pub fn add_to(text: &str) -> String {
    if text.contains("!llvm.dbg.cu") {
        return text.to_owned();
    }
    let (mut code, mut nodes, mut numbers) = (String::new(), PREAMBLE.to_owned(), FIRST_FREE..);
    let mut add = |node: String| {
        let number = numbers.next().unwrap_or_default();
        put!(nodes, "!{number} = {node}");
        number
    };
    let mut scope = 0;
    for (line, row) in text.lines().zip(1..) {
        if let Some(header) = line.strip_suffix('{').filter(|_| line.starts_with("define")) {
            let fields = "file: !1000001, type: !1000003, spFlags: DISPFlagDefinition, unit: !1000000";
            scope = add(format!("distinct !DISubprogram(name: \"f{row}\", {fields})"));
            put!(code, "{header}!dbg !{scope} {{");
            continue;
        }
        // A switch gets its location after its cases.
        if !line.starts_with("  ") || line.starts_with("    ") || line.ends_with('[') {
            put!(code, "{line}");
            continue;
        }
        let location = add(format!("!DILocation(line: {row}, scope: !{scope})"));
        let mut record = |kind: &str, operand: &str| {
            let variable =
                add(format!("!DILocalVariable(name: \"v{row}\", scope: !{scope}, type: !1000004)"));
            format!("    #dbg_{kind}({operand}, !{variable}, !DIExpression(), !{location})")
        };
        let used = ["  call void @use(i32 ", "  ret i32 "].iter().find_map(|start| line.strip_prefix(start));
        if let Some(value) = used.and_then(|rest| rest.split(')').next()) {
            put!(code, "{}", record("value", &format!("i32 {value}")));
        }
        put!(code, "{line}, !dbg !{location}");
        if let Some((slot, _)) = line.split_once(" = alloca ") {
            put!(code, "{}", record("declare", &format!("ptr {}", slot.trim())));
        }
    }
    code + &nodes
}
