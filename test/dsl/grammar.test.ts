import { expect, test } from "vitest";
import { ebnf } from "../../src/dsl/ebnf.ts";

test("the published grammar is the parser's", async () => {
  await expect(ebnf()).toMatchFileSnapshot("../../grammar/halfline.ebnf");
});
