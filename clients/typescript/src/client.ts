import type { SecureClientSessionOptions } from "node:http2";

import type { DescService, MessageInitShape } from "@bufbuild/protobuf";
import { type Client as Stub, createClient, type Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";

import { decode, encode } from "./json.js";
import { Run } from "./run.js";
import { type CallOptions, withOptions } from "./transport.js";
import * as v1 from "./v1.js";

export interface ClientOptions extends Pick<CallOptions, "token" | "timeoutMs" | "headers"> {
  /** True for the system's roots, or Node's TLS options, such as `ca`, `cert` and `key`. */
  tls?: boolean | SecureClientSessionOptions;
}

/** A connection to a server. It connects at the first call. */
export class Client {
  readonly #session: Http2SessionManager;
  readonly #transport: Transport;
  readonly #defaults: CallOptions;

  /** `address` is "host:port". The options other than `tls` are defaults for every call. */
  constructor(address = "127.0.0.1:50051", { tls = false, ...defaults }: ClientOptions = {}) {
    const baseUrl = `${tls ? "https" : "http"}://${address}`;
    this.#session = new Http2SessionManager(baseUrl, {}, typeof tls === "object" ? tls : {});
    this.#transport = createGrpcTransport({ baseUrl, sessionManager: this.#session });
    this.#defaults = defaults;
  }

  /** Ends the connection and the calls on it. */
  close(): void {
    this.#session.abort();
  }

  /**
   * A stub of a generated service, such as an app's typed one. Its calls carry these options and
   * the trace context, and fail with a `ToolwireError`.
   */
  typed<Service extends DescService>(service: Service, options: CallOptions = {}): Stub<Service> {
    return createClient(service, withOptions(this.#transport, this.#defaults, options));
  }

  /**
   * Calls a tool by name, with an object or JSON text. An integer too large for a number is a
   * bigint, in both directions. Nothing checks that the output is an `Output`.
   */
  async invoke<Output = Record<string, unknown>>(
    name: string,
    input: object | string = {},
    options?: CallOptions,
  ): Promise<Output> {
    const argumentsJson = typeof input === "string" ? input : encode(input);
    const response = await this.typed(v1.ToolService, options).invokeTool({ name, argumentsJson });
    return decode(response.outputJson) as Output;
  }

  /** All the tools that the caller may use, in name order. */
  async listTools(options?: CallOptions): Promise<v1.Tool[]> {
    const pages = await allPages(this.typed(v1.ToolService, options).listTools);
    return pages.flatMap((page) => page.tools);
  }

  /** All the agents that the caller may run, in name order. */
  async listAgents(options?: CallOptions): Promise<v1.Agent[]> {
    const pages = await allPages(this.typed(v1.AgentService, options).listAgents);
    return pages.flatMap((page) => page.agents);
  }

  /** A run of an agent, which starts when it is first read. */
  run(request: MessageInitShape<typeof v1.RunAgentRequestSchema>, options?: CallOptions): Run {
    const agents = this.typed(v1.AgentService, options);
    return new Run((signal) => agents.runAgent(request, { signal }));
  }
}

async function allPages<Page extends { nextPageToken: string }>(
  fetchPage: (request: { pageToken: string }) => Promise<Page>,
): Promise<Page[]> {
  const pages: Page[] = [];
  let pageToken = "";
  do {
    const page = await fetchPage({ pageToken });
    pages.push(page);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return pages;
}
