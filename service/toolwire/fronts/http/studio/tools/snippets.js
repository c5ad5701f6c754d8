// Writes a call as code. Each takes the tool's name, its arguments and the server's description.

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

// The token is named by its variable, and never copied.
export const SNIPPETS = {
  grpcurl: (name, value, server) =>
    lines(
      `grpcurl${server.tls ? "" : " -plaintext"} \\`,
      Boolean(token.get()) && `  -H "authorization: Bearer $TOOLWIRE_TOKEN" \\`,
      `  -d ${shellWord(literal({ name, arguments_json: quoted(value) }))} \\`,
      `  ${shellWord(address(server))} toolwire.v1.ToolService/InvokeTool`,
    ),

  Go(name, value, server) {
    const options = listed(
      server.tls && "TLS: &tls.Config{}",
      token.get() && `Token: os.Getenv("TOOLWIRE_TOKEN")`,
    );
    const text = literal(value).replaceAll("\ufeff", "\\ufeff");
    return lines(
      `client, err := toolwire.NewClient(${quoted(address(server))}, toolwire.Options{${options}})`,
      "if err != nil {\n\treturn err\n}\ndefer client.Close()\n",
      `arguments := json.RawMessage(${text.includes("`") ? quoted(text) : `\`${text}\``})`,
      "var output map[string]any",
      `err = client.Invoke(ctx, ${quoted(name)}, arguments, &output)`,
    );
  },

  TypeScript(name, value, server) {
    const options = listed(
      server.tls && "tls: true",
      token.get() && "token: process.env.TOOLWIRE_TOKEN",
    );
    return lines(
      `import { Client } from "toolwire-client";\n`,
      `const client = new Client(${listed(quoted(address(server)), options && `{ ${options} }`)});`,
      `const output = await client.invoke(${quoted(name)}, ${argument(value)});`,
    );
  },

  Python(name, value, server) {
    const options = listed(
      server.tls && "tls=True",
      token.get() && `token=os.environ["TOOLWIRE_TOKEN"]`,
    );
    return lines(
      Boolean(token.get()) && "import os\n",
      "from toolwire_client import Client\n",
      `with Client(${listed(quoted(address(server)), options)}) as client:`,
      `    output = client.invoke(${quoted(name)}, ${argument(value, { true: "True", false: "False", null: "None" })})`,
    );
  },
};
