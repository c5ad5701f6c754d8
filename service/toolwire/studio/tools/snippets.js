// Writes a call as a whole program, which prints its result.

import { token } from "../api.js";
import { isNumber, isObject } from "../json.js";

// A JSON string is a valid literal in Go, TypeScript and Python too.
const quoted = JSON.stringify;
const shellWord = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const address = (server) => `${location.hostname}:${server.grpc_port}`;
const lines = (...parts) => parts.filter((part) => typeof part === "string").join("\n");
const listed = (...parts) => parts.filter(Boolean).join(", ");

/** Whether a literal says the same as the JSON. If not, the clients take the JSON text itself. */
function isPlain(value) {
  if (isNumber(value))
    return (
      String(Number(value.rawJSON)) === value.rawJSON.replace(/\.0+$/, "") &&
      Math.abs(value.rawJSON) < 2 ** 53
    );
  if (typeof value !== "object" || value === null) return true;
  return !Object.hasOwn(value, "__proto__") && Object.values(value).every(isPlain);
}

function literal(value, constants = {}) {
  if (Array.isArray(value)) return `[${value.map((item) => literal(item, constants)).join(", ")}]`;
  if (!isObject(value)) return constants[quoted(value)] ?? quoted(value);
  const entries = Object.entries(value).map(
    ([key, item]) => `${quoted(key)}: ${literal(item, constants)}`,
  );
  return `{${entries.join(", ")}}`;
}

const argument = (value, constants) =>
  isPlain(value) ? literal(value, constants) : quoted(quoted(value));

// Each takes the tool, its arguments and the server's description. The token is named by its
// variable, and never copied. A de-duplicated tool gets a new key each time that the program runs.
export const SNIPPETS = {
  grpcurl: ({ name, deduplicate }, value, server) =>
    lines(
      `grpcurl${server.tls ? "" : " -plaintext"} \\`,
      Boolean(token.get()) && `  -H "authorization: Bearer $TOOLWIRE_TOKEN" \\`,
      deduplicate && `  -H "idempotency-key: $(openssl rand -hex 16)" \\`,
      `  -d ${shellWord(literal({ name, arguments_json: quoted(value) }))} \\`,
      `  ${shellWord(address(server))} toolwire.v1.ToolService/InvokeTool`,
    ),

  Go({ name, deduplicate }, value, server) {
    const options = listed(
      server.tls && "TLS: &tls.Config{}",
      token.get() && `Token: os.Getenv("TOOLWIRE_TOKEN")`,
    );
    const packages = [
      ...["context", deduplicate && "crypto/rand", server.tls && "crypto/tls"],
      ...["encoding/json", "fmt", "log", token.get() && "os"],
    ];
    const key = deduplicate && "toolwire.IdempotencyKey(rand.Text())";
    const text = literal(value).replaceAll("\ufeff", "\\ufeff");
    const orFail = "\tif err != nil {\n\t\tlog.Fatal(err)\n\t}";
    return lines(
      "package main\n\nimport (",
      ...packages.filter(Boolean).map((path) => `\t"${path}"`),
      `\n\t"toolwire"\n)\n\nfunc main() {`,
      `\tclient, err := toolwire.NewClient(${quoted(address(server))}, toolwire.Options{${options}})`,
      orFail,
      "\tdefer client.Close()\n",
      `\targuments := json.RawMessage(${text.includes("`") ? quoted(text) : `\`${text}\``})`,
      "\tvar output json.RawMessage",
      `\terr = client.Invoke(${listed("context.Background()", quoted(name), "arguments", "&output", key)})`,
      orFail,
      "\tfmt.Println(string(output))\n}",
    );
  },

  TypeScript({ name, deduplicate }, value, server) {
    const options = listed(
      server.tls && "tls: true",
      token.get() && "token: process.env.TOOLWIRE_TOKEN",
    );
    const key = deduplicate && "{ idempotencyKey: crypto.randomUUID() }";
    return lines(
      `import { Client } from "toolwire-client";\n`,
      `const client = new Client(${listed(quoted(address(server)), options && `{ ${options} }`)});`,
      `const output = await client.invoke(${listed(quoted(name), argument(value), key)});`,
      "console.dir(output, { depth: null });",
      "client.close();",
    );
  },

  Python({ name, deduplicate }, value, server) {
    const options = listed(
      server.tls && "tls=True",
      token.get() && `token=os.environ["TOOLWIRE_TOKEN"]`,
    );
    const imports = lines(Boolean(token.get()) && "import os", deduplicate && "import uuid");
    const constants = { true: "True", false: "False", null: "None" };
    const key = deduplicate && "idempotency_key=uuid.uuid4().hex";
    return lines(
      Boolean(imports) && `${imports}\n`,
      "from toolwire_client import Client\n",
      `with Client(${listed(quoted(address(server)), options)}) as client:`,
      `    print(client.invoke(${listed(quoted(name), argument(value, constants), key)}))`,
    );
  },
};
