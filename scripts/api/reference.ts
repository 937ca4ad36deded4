// One page for each entry point, with a signature and its doc comment for each name and member.
// TypeDoc's Markdown gives every parameter and result a heading, which takes 9,000 lines for core alone.
import ts from "typescript";
import { root } from "../lib/workspace.ts";
import { docOf, membersOf, signatureOf } from "./declarations.ts";
import { COMPILER_OPTIONS, type EntryPoint } from "./entry-points.ts";

interface Export {
  readonly name: string;
  /** Several for overloads, or for a value and a type of one name. */
  readonly declarations: readonly ts.Declaration[];
}

const SECTIONS: readonly (readonly [title: string, holds: (node: ts.Node) => boolean])[] = [
  ["Functions", ts.isFunctionDeclaration],
  ["Classes", ts.isClassDeclaration],
  ["Constants", ts.isVariableDeclaration],
  ["Types", () => true],
];

/** The pages by file name, with an index. */
export function reference(entries: readonly EntryPoint[]): Map<string, string> {
  const { options } = ts.convertCompilerOptionsFromJson(COMPILER_OPTIONS, root);
  const program = ts.createProgram(
    entries.map(({ types }) => types),
    options,
  );
  const checker = program.getTypeChecker();
  const files = entries.map(({ types }) => program.getSourceFile(types) as ts.SourceFile);
  const modules = files.map((file) => exportsOf(checker, file));
  const exported = new Set<ts.Node>(modules.flat().flatMap(({ declarations }) => declarations));
  const describe = (each: Export) => entryFor(each, (node) => membersOf(checker, node, exported));
  const pages = entries.map((entry, index): [string, string] => [
    `${entry.name}.md`,
    page(entry, files[index], modules[index], describe),
  ]);
  return new Map([...pages, ["README.md", contents(entries)]]);
}

function exportsOf(checker: ts.TypeChecker, file: ts.SourceFile): Export[] {
  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(file) as ts.Symbol)
    .map((symbol) => {
      const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      return { name: symbol.name, declarations: target.declarations ?? [] };
    })
    .sort((a, b) => a.name.localeCompare(b.name, "en"));
}

function contents(entries: readonly EntryPoint[]): string {
  return paragraphs([
    "# API reference",
    entries.map(({ name, specifier }) => `- [${specifier}](${name}.md)`).join("\n"),
    "`cuda-node` is core, and has the others but native as subpaths: `cuda-node/system`, `cuda-node/pathfinder`.\n" +
      "For the C APIs see [Bindings](../../bindings.md), and for the command see [Command line](../../cli.md).",
  ]);
}

function page(
  { specifier }: EntryPoint,
  file: ts.SourceFile,
  exports: readonly Export[],
  describe: (each: Export) => string[],
): string {
  const sectionOf = ({ declarations }: Export) => SECTIONS.find(([, holds]) => declarations.some(holds));
  const sections = SECTIONS.map((section) => ({
    title: section[0],
    items: exports.filter((each) => sectionOf(each) === section),
  })).filter(({ items }) => items.length > 0);
  const anchor = anchors(sections.map(({ title }) => title));
  const introduction = file.statements.map(docOf).find((doc) => doc.includes("@module")) ?? "";
  return paragraphs([
    `# ${specifier}`,
    introduction.replace(/\s*@module[\s\S]*/, ""),
    ...sections.map(
      ({ title, items }) =>
        `**${title}:** ${items.map(({ name }) => `[${name}](#${anchor(name)})`).join(", ")}`,
    ),
    ...sections.flatMap(({ title, items }) => [`## ${title}`, ...items.flatMap(describe)]),
  ]);
}

/** Gives each heading in turn the anchor that GitHub does, which numbers those that differ only in case. */
function anchors(taken: readonly string[]): (heading: string) => string {
  const seen = taken.map((heading) => heading.toLowerCase());
  return (heading) => {
    const slug = heading.toLowerCase();
    const earlier = seen.filter((each) => each === slug).length;
    seen.push(slug);
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  };
}

function entryFor({ name, declarations }: Export, members: (node: ts.Node) => ts.Node[]): string[] {
  const parts = declarations.flatMap((node) => [
    `\`\`\`ts\n${signatureOf(node)}\n\`\`\``,
    docOf(node),
    members(node).map(listItem).join("\n"),
  ]);
  return [`### ${name}`, ...parts];
}

function listItem(member: ts.Node): string {
  const code = signatureOf(member).replace(/\s+/g, " ");
  const span = code.includes("`") ? `\`\` ${code} \`\`` : `\`${code}\``;
  const doc = docOf(member).replace(/^(?=.)/gm, "  ");
  return doc ? `- ${span}<br>\n${doc}` : `- ${span}`;
}

function paragraphs(texts: readonly string[]): string {
  return `${texts.filter((text) => text !== "").join("\n\n")}\n`;
}
