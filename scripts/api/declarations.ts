import ts from "typescript";

type Shape = ts.ClassDeclaration | ts.InterfaceDeclaration;

function isShape(node: ts.Node): node is Shape {
  return ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node);
}

/** A declaration as written, without comments. A class or an interface is cut off before its members. */
export function signatureOf(node: ts.Node): string {
  const text = isShape(node)
    ? node.getText().slice(0, node.members.pos - node.getStart() - 1)
    : node.getText();
  return text
    .replace(/\s*\/\*\*[\s\S]*?\*\//g, "")
    .replace(/^(export )?(declare )?/, ts.isVariableDeclaration(node) ? "const " : "")
    .replace(/import\("[^"]+"\)\./g, "")
    .replace(/[\s;]+$/, "");
}

/** A declaration's doc comment, as Markdown. */
export function docOf(node: ts.Node): string {
  const comment = ts.getJSDocCommentsAndTags(node).findLast(ts.isJSDoc)?.getText() ?? "";
  return comment
    .replace(/^\/\*\*|\*\/$/g, "")
    .replace(/^ *\* ?/gm, "")
    .replace(/\{@link (\S+?)\}/g, "`$1`")
    .replace(/^@throws /gm, "Throws ")
    .trim();
}

/** The members that users can reach, with those inherited from a base that has no entry of its own. */
export function membersOf(checker: ts.TypeChecker, node: ts.Node, exported: ReadonlySet<ts.Node>): ts.Node[] {
  if (!isShape(node)) return [];
  const inherited = checker
    .getTypeAtLocation(node)
    .getProperties()
    .flatMap((property) => property.declarations ?? [])
    .filter(
      ({ parent }) => !exported.has(parent) && !parent.getSourceFile().fileName.includes("/node_modules/"),
    );
  return [...node.members, ...inherited].filter(
    (member) => !/^(#|private |protected )/.test(member.getText()),
  );
}
