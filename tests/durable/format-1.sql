-- Format 1, as a server that was killed left it. Only the waits' expiry was edited, to 2999.
BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('abedd180-0fd4-4099-a74f-b5dc9a7bec79','shop/1',1798205766000,1798205766000,'toolwire');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('run_2b2dde8c8a424bbe651df388',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"refund\",\"arguments_json\":\"{\\\"order\\\": \\\"earlier\\\"}\",\"id\":\"call_a7250987dd21531d0eeab2ce\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766334,1798205766343,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_2b2dde8c8a424bbe651df388',2,'tool','"[{\"$\":\"Failure\",\"code\":\"ToolCallDenied\",\"message\":\"The call was denied, so nothing ran. No.\",\"reason\":\"TOOL_CALL_DENIED\",\"status\":\"PERMISSION_DENIED\",\"violations\":[],\"retry_after\":null},{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798205766349,1798205766384,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_2b2dde8c8a424bbe651df388',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"Done: ToolCallDenied\",\"tool_calls\":[],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766393,1798205766399,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_4cf3fe910e3efeb2bf269e96',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\": \\\"streaming\\\"}\",\"id\":\"call_afbfb610d8ba9f2cd3409e67\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766435,1798205766440,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_db6101e9d2d6df1b2597b1d5',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\": \\\"unsafe\\\"}\",\"id\":\"call_1e0f539fafc6f1748b0d1803\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766466,1798205766493,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_18c5b53ed340a56fc7f3edda',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\": \\\"safe\\\"}\",\"id\":\"call_3c1479ea3e8b307ee701a92b\"},{\"$\":\"ToolCall\",\"name\":\"look\",\"arguments_json\":\"{\\\"order\\\": \\\"1\\\"}\",\"id\":\"call_717cb0c760f3b2f79459b642\"},{\"$\":\"ToolCall\",\"name\":\"label\",\"arguments_json\":\"{\\\"order\\\": \\\"1\\\"}\",\"id\":\"call_801bf8bdd0f105169d3f688c\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766495,1798205766532,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_db6101e9d2d6df1b2597b1d5',2,'tool','"[\"{\\\"result\\\":\\\"pack-unsafe\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798205766521,1798205766537,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_2ab7f8c8fcde3383b412cb05',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\": \\\"approval\\\"}\",\"id\":\"call_36c87183f18a00f5c6c30b70\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766526,1798205766539,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_3cb560f99e2989fec1f34a84',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\": \\\"client\\\"}\",\"id\":\"call_696a813ab0da32f8cdaff47c\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766533,1798205766558,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_18c5b53ed340a56fc7f3edda',2,'tool','"[\"{\\\"result\\\":\\\"pack-safe\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798205766545,1798205766561,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_db6101e9d2d6df1b2597b1d5',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"charge\",\"arguments_json\":\"{\\\"order\\\": \\\"1\\\"}\",\"id\":\"call_4140ead457e93fd83130a3a0\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766551,1798205766562,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_2ab7f8c8fcde3383b412cb05',2,'tool','"[\"{\\\"result\\\":\\\"pack-approval\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798205766554,1798205766565,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_3cb560f99e2989fec1f34a84',2,'tool','"[\"{\\\"result\\\":\\\"pack-client\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798205766567,1798205766579,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_2ab7f8c8fcde3383b412cb05',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"refund\",\"arguments_json\":\"{\\\"order\\\": \\\"1\\\"}\",\"id\":\"call_9656a36fad948acb7edecd5a\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766573,1798205766583,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_4cf3fe910e3efeb2bf269e96',2,'tool','"[\"{\\\"result\\\":\\\"pack-streaming\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798205766451,1798205766481,'portable_json','toolwire',1798205766000);
INSERT INTO "operation_outputs" VALUES('run_3cb560f99e2989fec1f34a84',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"ask\",\"arguments_json\":\"{\\\"order\\\": \\\"1\\\"}\",\"id\":\"call_570de77435453c1c26252ddc\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798205766586,1798205766596,'portable_json','toolwire',1798205766000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE toolwire_attempts (
	run_id TEXT NOT NULL,
	call_id TEXT NOT NULL,
	attempt INTEGER NOT NULL,
	PRIMARY KEY (run_id, call_id, attempt),
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_attempts" VALUES('run_4cf3fe910e3efeb2bf269e96','call_7897fdc12437310e583757ab',1);
INSERT INTO "toolwire_attempts" VALUES('run_db6101e9d2d6df1b2597b1d5','call_3231a4d20fb7251af56dcd00',1);
INSERT INTO "toolwire_attempts" VALUES('run_18c5b53ed340a56fc7f3edda','call_abe02d2db1f320069616484f',1);
INSERT INTO "toolwire_attempts" VALUES('run_2ab7f8c8fcde3383b412cb05','call_c78d06087cb340ec0ca31f37',1);
INSERT INTO "toolwire_attempts" VALUES('run_18c5b53ed340a56fc7f3edda','call_26170cbf0616d1d81bd13a2a',1);
INSERT INTO "toolwire_attempts" VALUES('run_3cb560f99e2989fec1f34a84','call_afe64542fc89ce93cd03f4ee',1);
INSERT INTO "toolwire_attempts" VALUES('run_db6101e9d2d6df1b2597b1d5','call_be1f5da0d88e665098d41ebf',1);
INSERT INTO "toolwire_attempts" VALUES('run_18c5b53ed340a56fc7f3edda','call_91337d3e85d72ab5625265df',1);
CREATE TABLE toolwire_conversations (
	app TEXT NOT NULL,
	tenant TEXT NOT NULL,
	subject TEXT NOT NULL,
	conversation_id TEXT NOT NULL,
	active_run_id TEXT,
	updated_at DOUBLE NOT NULL,
	turns_json TEXT NOT NULL,
	PRIMARY KEY (app, tenant, subject, conversation_id)
);
INSERT INTO "toolwire_conversations" VALUES('shop','acme','ada','c','run_4cf3fe910e3efeb2bf269e96',1.79820576640641140936e+09,'[[{"$":"UserMessage","text":"refund=earlier"},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"refund","arguments_json":"{\"order\": \"earlier\"}","id":"call_a7250987dd21531d0eeab2ce"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_a7250987dd21531d0eeab2ce","content":"{\"error\":{\"code\":\"ToolCallDenied\",\"message\":\"The call was denied, so nothing ran. No.\"}}","is_error":true},{"$":"AssistantMessage","text":"Done: ToolCallDenied","tool_calls":[],"provider_state":"reasoning"}]]');
CREATE TABLE toolwire_events (
	run_id TEXT NOT NULL,
	sequence BIGINT NOT NULL,
	time_ns BIGINT NOT NULL,
	kind TEXT NOT NULL,
	event_json TEXT NOT NULL,
	PRIMARY KEY (run_id, sequence),
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',1,1798205766312521089,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":""}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',2,1798205766337728304,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',3,1798205766349880761,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_84e85918eb7be505f880cef4","tool_name":"refund","arguments_json":"{\"order\": \"earlier\"}"}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',4,1798205766355509980,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_84e85918eb7be505f880cef4","tool_name":"refund","arguments_json":"{\"order\": \"earlier\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"","expire_time":{"$":"Time","value":"2999-12-26T13:36:06.355474+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',5,1798205766376402602,'ToolCallResolved','{"$":"ToolCallResolved","call_id":"call_84e85918eb7be505f880cef4","decision":"DECISION_DENIED","decided_by":"ada"}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',6,1798205766392965071,'ToolCallFailed','{"$":"ToolCallFailed","call_id":"call_84e85918eb7be505f880cef4","tool_name":"refund","error":{"$":"Failure","code":"ToolCallDenied","message":"The call was denied, so nothing ran. No.","reason":"TOOL_CALL_DENIED","status":"PERMISSION_DENIED","violations":[],"retry_after":null}}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',7,1798205766395626453,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',8,1798205766395746158,'AssistantDelta','{"$":"AssistantDelta","text":"Done: ToolCallDenied"}');
INSERT INTO "toolwire_events" VALUES('run_2b2dde8c8a424bbe651df388',9,1798205766404405511,'RunCompleted','{"$":"RunCompleted","text":"Done: ToolCallDenied","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0},"messages":[{"$":"UserMessage","text":"refund=earlier"},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"refund","arguments_json":"{\"order\": \"earlier\"}","id":"call_a7250987dd21531d0eeab2ce"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_a7250987dd21531d0eeab2ce","content":"{\"error\":{\"code\":\"ToolCallDenied\",\"message\":\"The call was denied, so nothing ran. No.\"}}","is_error":true},{"$":"AssistantMessage","text":"Done: ToolCallDenied","tool_calls":[],"provider_state":"reasoning"}]}');
INSERT INTO "toolwire_events" VALUES('run_4cf3fe910e3efeb2bf269e96',1,1798205766420509460,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":""}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',1,1798205766433959971,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":""}');
INSERT INTO "toolwire_events" VALUES('run_4cf3fe910e3efeb2bf269e96',2,1798205766437003110,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',1,1798205766455315111,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":""}');
INSERT INTO "toolwire_events" VALUES('run_4cf3fe910e3efeb2bf269e96',3,1798205766451656007,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_7897fdc12437310e583757ab","tool_name":"pack","arguments_json":"{\"order\": \"streaming\"}"}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',1,1798205766479827523,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":""}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',2,1798205766470157824,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',1,1798205766496503033,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":""}');
INSERT INTO "toolwire_events" VALUES('run_4cf3fe910e3efeb2bf269e96',4,1798205766479001343,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_7897fdc12437310e583757ab","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',2,1798205766523160028,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',3,1798205766520852830,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_3231a4d20fb7251af56dcd00","tool_name":"pack","arguments_json":"{\"order\": \"unsafe\"}"}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',2,1798205766530510126,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',2,1798205766549200957,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',3,1798205766545544318,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_abe02d2db1f320069616484f","tool_name":"pack","arguments_json":"{\"order\": \"safe\"}"}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',4,1798205766545751036,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_26170cbf0616d1d81bd13a2a","tool_name":"look","arguments_json":"{\"order\": \"1\"}"}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',5,1798205766548723903,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_91337d3e85d72ab5625265df","tool_name":"label","arguments_json":"{\"order\": \"1\"}"}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',4,1798205766536799835,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_3231a4d20fb7251af56dcd00","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',5,1798205766550804956,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_3231a4d20fb7251af56dcd00","tool_name":"pack","output_json":"{\"result\":\"pack-unsafe\"}"}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',6,1798205766555892310,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',3,1798205766554024095,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_c78d06087cb340ec0ca31f37","tool_name":"pack","arguments_json":"{\"order\": \"approval\"}"}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',3,1798205766567389096,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_afe64542fc89ce93cd03f4ee","tool_name":"pack","arguments_json":"{\"order\": \"client\"}"}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',7,1798205766570365539,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_be1f5da0d88e665098d41ebf","tool_name":"charge","arguments_json":"{\"order\": \"1\"}"}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',4,1798205766563817506,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_c78d06087cb340ec0ca31f37","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',5,1798205766573016081,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_c78d06087cb340ec0ca31f37","tool_name":"pack","output_json":"{\"result\":\"pack-approval\"}"}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',6,1798205766574445763,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',6,1798205766559683631,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_abe02d2db1f320069616484f","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',7,1798205766569447888,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_abe02d2db1f320069616484f","tool_name":"pack","output_json":"{\"result\":\"pack-safe\"}"}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',4,1798205766578563798,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_afe64542fc89ce93cd03f4ee","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',5,1798205766585943481,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_afe64542fc89ce93cd03f4ee","tool_name":"pack","output_json":"{\"result\":\"pack-client\"}"}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',6,1798205766589512877,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',7,1798205766588341540,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_56ea7b219a3787c8132b06a2","tool_name":"refund","arguments_json":"{\"order\": \"1\"}"}');
INSERT INTO "toolwire_events" VALUES('run_2ab7f8c8fcde3383b412cb05',8,1798205766590920578,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_56ea7b219a3787c8132b06a2","tool_name":"refund","arguments_json":"{\"order\": \"1\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"","expire_time":{"$":"Time","value":"2999-12-26T13:36:06.590898+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',7,1798205766599687974,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_b3a6354ee09ceb1f7c6e0425","tool_name":"ask","arguments_json":"{\"order\": \"1\"}"}');
INSERT INTO "toolwire_events" VALUES('run_3cb560f99e2989fec1f34a84',8,1798205766600758502,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_b3a6354ee09ceb1f7c6e0425","tool_name":"ask","arguments_json":"{\"order\": \"1\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2999-12-26T13:36:06.600740+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',8,1798205766577686372,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_26170cbf0616d1d81bd13a2a","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_18c5b53ed340a56fc7f3edda',9,1798205766584226310,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_91337d3e85d72ab5625265df","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_db6101e9d2d6df1b2597b1d5',8,1798205766581141844,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_be1f5da0d88e665098d41ebf","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_4cf3fe910e3efeb2bf269e96',5,1798205766592849746,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_7897fdc12437310e583757ab","tool_name":"pack","output_json":"{\"result\":\"pack-streaming\"}"}');
INSERT INTO "toolwire_events" VALUES('run_4cf3fe910e3efeb2bf269e96',6,1798205766594988819,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_4cf3fe910e3efeb2bf269e96',7,1798205766595096130,'AssistantDelta','{"$":"AssistantDelta","text":"Done: "}');
CREATE TABLE toolwire_format (
	version INTEGER NOT NULL
);
INSERT INTO "toolwire_format" VALUES(1);
CREATE TABLE toolwire_replicas (
	replica_id TEXT NOT NULL,
	app TEXT NOT NULL,
	beat BIGINT NOT NULL,
	lease DOUBLE NOT NULL,
	PRIMARY KEY (replica_id)
);
INSERT INTO "toolwire_replicas" VALUES('replica_48429c7017a5c630c2fbd165','shop',1798205766197514704,10.0);
CREATE TABLE toolwire_runs (
	run_id TEXT NOT NULL,
	app TEXT NOT NULL,
	tenant TEXT NOT NULL,
	subject TEXT NOT NULL,
	agent TEXT NOT NULL,
	conversation_id TEXT NOT NULL,
	request_id TEXT,
	fingerprint TEXT NOT NULL,
	state TEXT NOT NULL,
	created_at DOUBLE NOT NULL,
	ended_at DOUBLE,
	last_sequence BIGINT NOT NULL,
	cancel_requested BOOLEAN NOT NULL,
	revision INTEGER NOT NULL,
	epoch INTEGER NOT NULL,
	writes INTEGER NOT NULL,
	worked_seconds DOUBLE NOT NULL,
	input_start_json TEXT NOT NULL,
	ending_json TEXT,
	assignment_json TEXT NOT NULL,
	PRIMARY KEY (run_id)
);
INSERT INTO "toolwire_runs" VALUES('run_2b2dde8c8a424bbe651df388','shop','acme','ada','clerk','c',NULL,'18599e3c692f1518be3dc35c9685be34dce127b35de87e0671f96d4f394db238','completed',1.7982057663110876083e+09,1.79820576640441083908e+09,9,0,2,1,4,1.2420610009939991869e-03,'"refund=earlier"','[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0}]','{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"refund=earlier","conversation_id":"c","request_id":"","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":[],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{}}}');
INSERT INTO "toolwire_runs" VALUES('run_4cf3fe910e3efeb2bf269e96','shop','acme','ada','clerk','c','r','e5c8290c4eab5efdc55585c2fee0af261b108d5322c405cc79710a828687910f','running',1.79820576642009043698e+09,NULL,7,0,1,1,4,1.46964699979434954002e-03,'"pack=streaming"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack=streaming","conversation_id":"c","request_id":"r","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["vip"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{}}}');
INSERT INTO "toolwire_runs" VALUES('run_db6101e9d2d6df1b2597b1d5','shop','acme','ada','clerk','',NULL,'a39e4e8d41487e0f71e085d0c8417dacbdc220f7a2e127a700b052c29cf955fb','running',1.79820576643370246884e+09,NULL,8,0,1,1,5,3.38254499911272432655e-03,'"pack=unsafe charge"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack=unsafe charge","conversation_id":"","request_id":"","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["vip"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{}}}');
INSERT INTO "toolwire_runs" VALUES('run_18c5b53ed340a56fc7f3edda','shop','acme','ada','clerk','',NULL,'44bfa36dd7fb41f654d406ba4cdd1949d5001fba002a6c59b4082ca91f2e8ef1','running',1.7982057664547951222e+09,NULL,9,0,1,1,5,7.8391150009338161908e-03,'"pack=safe+look+label"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack=safe+look+label","conversation_id":"","request_id":"","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["vip"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{}}}');
INSERT INTO "toolwire_runs" VALUES('run_2ab7f8c8fcde3383b412cb05','shop','acme','ada','clerk','',NULL,'3523ba053bcce1bb720e1d452a60fee195a89391d0994051f95b0077492692a8','running',1.7982057664780762196e+09,NULL,8,0,1,1,4,1.61663299968495266512e-03,'"pack=approval refund"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack=approval refund","conversation_id":"","request_id":"","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["vip"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{}}}');
INSERT INTO "toolwire_runs" VALUES('run_3cb560f99e2989fec1f34a84','shop','acme','ada','clerk','',NULL,'87424a2ab1a3123a03413b47972bf4aaea03d8378921751af83938e3c46b63ca','running',1.79820576649604487416e+09,NULL,8,0,1,1,4,1.39802099874941632151e-03,'"pack=client ask"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack=client ask","conversation_id":"","request_id":"","client_tools":[{"$":"ClientTool","name":"ask","description":"","input_schema_json":""}],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["vip"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{}}}');
CREATE TABLE toolwire_waits (
	run_id TEXT NOT NULL,
	call_id TEXT NOT NULL,
	sequence BIGINT NOT NULL,
	approval_scope TEXT NOT NULL,
	pending BOOLEAN NOT NULL,
	waiting_json TEXT NOT NULL,
	answer_json TEXT,
	PRIMARY KEY (run_id, call_id),
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_waits" VALUES('run_2b2dde8c8a424bbe651df388','call_84e85918eb7be505f880cef4',4,'',0,'{"$":"ToolCallWaiting","call_id":"call_84e85918eb7be505f880cef4","tool_name":"refund","arguments_json":"{\"order\": \"earlier\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"","expire_time":{"$":"Time","value":"2999-12-26T13:36:06.355474+00:00"}}','{"$":"Answer","decision":"DECISION_DENIED","outcome":{"$":"Failure","code":"ToolCallDenied","message":"The call was denied, so nothing ran. No.","reason":"TOOL_CALL_DENIED","status":"PERMISSION_DENIED","violations":[],"retry_after":null},"decided_by":"ada"}');
INSERT INTO "toolwire_waits" VALUES('run_2ab7f8c8fcde3383b412cb05','call_56ea7b219a3787c8132b06a2',8,'',1,'{"$":"ToolCallWaiting","call_id":"call_56ea7b219a3787c8132b06a2","tool_name":"refund","arguments_json":"{\"order\": \"1\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"","expire_time":{"$":"Time","value":"2999-12-26T13:36:06.590898+00:00"}}',NULL);
INSERT INTO "toolwire_waits" VALUES('run_3cb560f99e2989fec1f34a84','call_b3a6354ee09ceb1f7c6e0425',8,'',1,'{"$":"ToolCallWaiting","call_id":"call_b3a6354ee09ceb1f7c6e0425","tool_name":"ask","arguments_json":"{\"order\": \"1\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2999-12-26T13:36:06.600740+00:00"}}',NULL);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('run_2b2dde8c8a424bbe651df388','{"namedArgs":{},"positionalArgs":["run_2b2dde8c8a424bbe651df388"]}',1798205766000);
INSERT INTO "workflow_input" VALUES('run_4cf3fe910e3efeb2bf269e96','{"namedArgs":{},"positionalArgs":["run_4cf3fe910e3efeb2bf269e96"]}',1798205766000);
INSERT INTO "workflow_input" VALUES('run_db6101e9d2d6df1b2597b1d5','{"namedArgs":{},"positionalArgs":["run_db6101e9d2d6df1b2597b1d5"]}',1798205766000);
INSERT INTO "workflow_input" VALUES('run_18c5b53ed340a56fc7f3edda','{"namedArgs":{},"positionalArgs":["run_18c5b53ed340a56fc7f3edda"]}',1798205766000);
INSERT INTO "workflow_input" VALUES('run_2ab7f8c8fcde3383b412cb05','{"namedArgs":{},"positionalArgs":["run_2ab7f8c8fcde3383b412cb05"]}',1798205766000);
INSERT INTO "workflow_input" VALUES('run_3cb560f99e2989fec1f34a84','{"namedArgs":{},"positionalArgs":["run_3cb560f99e2989fec1f34a84"]}',1798205766000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('run_2b2dde8c8a424bbe651df388','null',NULL,1798205766000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('run_2b2dde8c8a424bbe651df388','SUCCESS','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_48429c7017a5c630c2fbd165',1798205766000,1798205766000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798205766000,'null',NULL,NULL,0,'toolwire','d6753ec6-3f31-4d55-87aa-bcc7f1cdfedd',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_4cf3fe910e3efeb2bf269e96','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_48429c7017a5c630c2fbd165',1798205766000,1798205766000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'33afc27a-5fb3-46d1-b8d8-81f615919a48',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','33afc27a-5fb3-46d1-b8d8-81f615919a48',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_db6101e9d2d6df1b2597b1d5','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_48429c7017a5c630c2fbd165',1798205766000,1798205766000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'79a04ff9-8b42-45c9-bbeb-656fe28f1ac2',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','79a04ff9-8b42-45c9-bbeb-656fe28f1ac2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_18c5b53ed340a56fc7f3edda','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_48429c7017a5c630c2fbd165',1798205766000,1798205766000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'de52be91-faa7-4e63-aee3-51cf187c60a1',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','de52be91-faa7-4e63-aee3-51cf187c60a1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_2ab7f8c8fcde3383b412cb05','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_48429c7017a5c630c2fbd165',1798205766000,1798205766000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'0ae8b8bb-3eef-4274-8f7b-7cd405900814',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','0ae8b8bb-3eef-4274-8f7b-7cd405900814',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_3cb560f99e2989fec1f34a84','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_48429c7017a5c630c2fbd165',1798205766000,1798205766000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'1b147106-6fc7-4481-9d54-339fb60fdf7a',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','1b147106-6fc7-4481-9d54-339fb60fdf7a',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX toolwire_runs_conversation ON toolwire_runs (conversation_id);
CREATE UNIQUE INDEX toolwire_runs_request ON toolwire_runs (app, tenant, subject, request_id);
CREATE INDEX toolwire_runs_end ON toolwire_runs (app, ended_at, epoch);
CREATE INDEX toolwire_runs_owner ON toolwire_runs (app, tenant, subject, created_at);
CREATE INDEX toolwire_conversations_age ON toolwire_conversations (app, updated_at);
CREATE INDEX toolwire_waits_scope ON toolwire_waits (approval_scope, pending);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
