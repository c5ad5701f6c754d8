export * from "./gen/toolwire/v1/agents_pb.js";
export * from "./gen/toolwire/v1/errors_pb.js";
export * from "./gen/toolwire/v1/events_pb.js";
export * from "./gen/toolwire/v1/messages_pb.js";
export * from "./gen/toolwire/v1/runs_pb.js";
export * from "./gen/toolwire/v1/tools_pb.js";
