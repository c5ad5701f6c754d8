BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('63bafdf3-fdfb-4883-bd60-7d04381368d5','shop/1',1798585401000,1798585401000,'toolwire');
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
INSERT INTO "operation_outputs" VALUES('run_a6622a8a278f823b60bbc97a',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"look\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_7df150035e01e58e4c5ed44b\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585401458,1798585401476,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_a6622a8a278f823b60bbc97a',2,'tool','"[\"{\\\"result\\\":\\\"look A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"',NULL,NULL,1798585401483,1798585401495,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_a6622a8a278f823b60bbc97a',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"refund\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_1e2f01f508ccf5a5fe44bca9\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585401500,1798585401512,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_40bbda1ebbf50265a0e9b7da',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_e5c8f58ec2f32bb7e0554c3c\"},{\"$\":\"ToolCall\",\"name\":\"label\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_167399f81c1074ca474d3e11\"},{\"$\":\"ToolCall\",\"name\":\"charge\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_9ca741911960590a68a050c4\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585401564,1798585401571,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_40bbda1ebbf50265a0e9b7da',2,'tool','"[\"{\\\"result\\\":\\\"pack A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"',NULL,NULL,1798585401580,1798585401616,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_d5bbd253df8b8512abd7a82c',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"scan\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_977971718186f75fc0854bf6\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585401724,1798585401734,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_d5bbd253df8b8512abd7a82c',2,'tool','"[\"{\\\"result\\\":[{\\\"data\\\":\\\"JVBERi0A/g==\\\",\\\"media_type\\\":\\\"application/pdf\\\",\\\"name\\\":\\\"scan.pdf\\\"}]}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"',NULL,NULL,1798585401749,1798585401762,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_d5bbd253df8b8512abd7a82c',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"[''[File \\\"scan.pdf\\\": application/pdf, 7 bytes]'']\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585401768,1798585401783,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_a1cd66b82a99b7b38073fb41',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"locate\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_2d6367b8a01e416e6856d7b8\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585401881,1798585401900,'portable_json','toolwire',1798585401000);
INSERT INTO "operation_outputs" VALUES('run_a820abdf44ecfcb6afe17429',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"missing\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_f304b6a113f5e739d639b5d3\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585401959,1798585402244,'portable_json','toolwire',1798585402000);
INSERT INTO "operation_outputs" VALUES('run_a820abdf44ecfcb6afe17429',2,'tool','"[{\"$\":\"Failure\",\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\",\"reason\":\"TOOL_NOT_FOUND\",\"status\":\"NOT_FOUND\",\"violations\":[],\"retry_after\":null,\"effect\":\"NONE\"},{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"',NULL,NULL,1798585402260,1798585402267,'portable_json','toolwire',1798585402000);
INSERT INTO "operation_outputs" VALUES('run_a820abdf44ecfcb6afe17429',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"ToolNotFound\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"',NULL,NULL,1798585402277,1798585402300,'portable_json','toolwire',1798585402000);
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
CREATE TABLE toolwire_attachments (
	run_id TEXT NOT NULL, 
	attachments_json TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_attachments" VALUES('run_d5bbd253df8b8512abd7a82c','{"$":"Attachments","context_json":"","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}],"include_inner_events":false}');
INSERT INTO "toolwire_attachments" VALUES('run_a1cd66b82a99b7b38073fb41','{"$":"Attachments","context_json":"","files":[],"include_inner_events":true}');
CREATE TABLE toolwire_attempts (
	run_id TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	PRIMARY KEY (run_id, call_id, attempt), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_attempts" VALUES('run_a6622a8a278f823b60bbc97a','call_39e20b988ee13e0e54545fed',1);
INSERT INTO "toolwire_attempts" VALUES('run_40bbda1ebbf50265a0e9b7da','call_d5c42f58c470bb12932444ea',1);
INSERT INTO "toolwire_attempts" VALUES('run_40bbda1ebbf50265a0e9b7da','call_2f79175e29a4b01881fbabc2',1);
INSERT INTO "toolwire_attempts" VALUES('run_40bbda1ebbf50265a0e9b7da','call_537aa217f7e3109d17e48d49',1);
INSERT INTO "toolwire_attempts" VALUES('run_d5bbd253df8b8512abd7a82c','call_e2aaa1e7e831fb9fe8c19e1c',1);
CREATE TABLE toolwire_calls (
	"key" TEXT NOT NULL, 
	app TEXT NOT NULL, 
	sent TEXT NOT NULL, 
	bound TEXT NOT NULL, 
	claim_id TEXT NOT NULL, 
	replica_id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	due_at DOUBLE NOT NULL, 
	outcome_json TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "toolwire_calls" VALUES('2910d57b2a972f07b9208b4ffb6081c1e8a95bb2dc50d8bf14441e52b95da5c4','shop','gAAAAABrNDw5r647oolpSMIF4qqHnt56uSXqUFgvFherRrVQi1AjEWDS0pgczrZjxh44SRQ2tkUwk11Wfq1_iz42uMOHK3PYscYESJudGqsz_2e-MZ45xlyTDiwgMx9q8WWsxulFcZxkviY0nW6NpbVOR2BraQiXEInXDQQ1dJZUUdkwBgYJITo=','gAAAAABrNDw5j2AvoG9X_yaKWwZONU6IGTOaXWZr384nhy7enA8g9Q3xrXhE-nvAFmZyvAcJAi28Y7oPJnTilnFad4_rw0wrinuaJZlZ5czGqllYuyLZ-KpX3Ou-u_xlvDOw_66oH38ZOe6Dw1nfXGFlFzxHQrxUjY52_52RLtMP7syF1ae95OA=','claim_8c0a7c09ac67a9a6ab7880b7','replica_29e0ce95f01d2d671027e6c8',1.79858540134245848654e+09,1.79858546184245848657e+09,'"{\"result\":\"Paid 12.50.\"}"');
INSERT INTO "toolwire_calls" VALUES('c0ff724a191a1354d9ce82674161a3ee7c96ca436b74d2137ae1ef9f06554878','shop','gAAAAABrNDw5i2QAm5eYWNhQWe7mZy_lCSoFOTw6DUHjqN8oYthiqxZ01AT_MXCucyLJLUHTuRgFHvIw4azGEF_WGIacbXUINIskjY3OyOBt0ABO9X9v9uRT9yPcMhG9YApDzeJKZzMVFxbSErVUEFKXd9yaXg1yin4D8U19mdkk2CCfoHDVkNE=','gAAAAABrNDw5wuAutIz0obd5wK43_WKnVME771KfJPVu9KLuRq2p7x7Wa5MrDGxBdZ8XN25aRmJUbYUfvnEqEwqx6yyODv7_SKWqScXNXBHWQkk2WW8fNdHrA_HXzbBsIPNoPcSTDiOHtBnM7Yg_lxkuUjdT4_pwDozrIhv40P5EgDP3YMeC6mg=','claim_c13c29383a14b55ecc674c2d','replica_29e0ce95f01d2d671027e6c8',1.79858540136915230752e+09,1.79858546186915230755e+09,'{"$":"Failure","code":"ToolExecutionFailed","message":"The account has too little.","reason":"NO_FUNDS","status":"FAILED_PRECONDITION","violations":[],"retry_after":null,"effect":"FAILED"}');
CREATE TABLE toolwire_conversations (
	app TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	active_run_id TEXT, 
	updated_at DOUBLE NOT NULL, 
	window_json TEXT, 
	message_count BIGINT DEFAULT '0' NOT NULL, 
	text_bytes BIGINT DEFAULT '0' NOT NULL, 
	reasoning_bytes BIGINT DEFAULT '0' NOT NULL, 
	PRIMARY KEY (app, tenant, subject, conversation_id)
);
INSERT INTO "toolwire_conversations" VALUES('shop','acme','ada','parcel',NULL,1.79858540179485702509e+09,'{"$":"Window","start":0,"cut_to":0,"first_file":[0,0],"with_reasoning":true,"with_refused_files":false}',4,348,9);
CREATE TABLE toolwire_events (
	run_id TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	time_ns BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	event_json TEXT NOT NULL, 
	PRIMARY KEY (run_id, sequence), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',1,1798585401395285986,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',2,1798585401468074529,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',3,1798585401483090747,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_39e20b988ee13e0e54545fed","tool_name":"look","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',4,1798585401492053556,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_39e20b988ee13e0e54545fed","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',5,1798585401500518147,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_39e20b988ee13e0e54545fed","tool_name":"look","output_json":"{\"result\":\"look A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',6,1798585401504251148,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',7,1798585401519967934,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_f12cfa1c544ed502d688de31","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_a6622a8a278f823b60bbc97a',8,1798585401521431493,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_f12cfa1c544ed502d688de31","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T23:03:21.521407+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',1,1798585401539980925,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',2,1798585401565369782,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',3,1798585401580327653,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_d5c42f58c470bb12932444ea","tool_name":"pack","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',4,1798585401580720595,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_537aa217f7e3109d17e48d49","tool_name":"label","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',5,1798585401580848435,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_2f79175e29a4b01881fbabc2","tool_name":"charge","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',6,1798585401612513079,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_d5c42f58c470bb12932444ea","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',7,1798585401624157622,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_d5c42f58c470bb12932444ea","tool_name":"pack","output_json":"{\"result\":\"pack A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',8,1798585401630851950,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_2f79175e29a4b01881fbabc2","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_40bbda1ebbf50265a0e9b7da',9,1798585401636538685,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_537aa217f7e3109d17e48d49","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_d5bbd253df8b8512abd7a82c',1,1798585401689892264,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO "toolwire_events" VALUES('run_d5bbd253df8b8512abd7a82c',2,1798585401726052679,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_d5bbd253df8b8512abd7a82c',3,1798585401749248045,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_e2aaa1e7e831fb9fe8c19e1c","tool_name":"scan","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_d5bbd253df8b8512abd7a82c',4,1798585401768459549,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_e2aaa1e7e831fb9fe8c19e1c","tool_name":"scan","output_json":"{\"result\":[{\"data\":\"JVBERi0A/g==\",\"media_type\":\"application/pdf\",\"name\":\"scan.pdf\"}]}"}');
INSERT INTO "toolwire_events" VALUES('run_d5bbd253df8b8512abd7a82c',5,1798585401776862078,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_d5bbd253df8b8512abd7a82c',6,1798585401777033302,'AssistantDelta','{"$":"AssistantDelta","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']"}');
INSERT INTO "toolwire_events" VALUES('run_d5bbd253df8b8512abd7a82c',7,1798585401792911317,'RunCompleted','{"$":"RunCompleted","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0},"messages":[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_977971718186f75fc0854bf6"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_977971718186f75fc0854bf6","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]}');
INSERT INTO "toolwire_events" VALUES('run_a1cd66b82a99b7b38073fb41',1,1798585401839415537,'RunStarted','{"$":"RunStarted","agent":"desk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO "toolwire_events" VALUES('run_a1cd66b82a99b7b38073fb41',2,1798585401888236991,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_a1cd66b82a99b7b38073fb41',3,1798585401908369890,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_6597da15eabc9ead2d16cccb","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_a1cd66b82a99b7b38073fb41',4,1798585401911929654,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_6597da15eabc9ead2d16cccb","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T23:03:21.911894+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',1,1798585401925672726,'RunStarted','{"$":"RunStarted","agent":"flaky","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',2,1798585401961613416,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',3,1798585401961831158,'AttemptFailed','{"$":"AttemptFailed","turn":1,"error":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25,"effect":"UNKNOWN"},"retry_delay":{"$":"Duration","value":0.26575}}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',4,1798585402228839588,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":2,"cause":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25,"effect":"UNKNOWN"},"model":""}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',5,1798585402260055733,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_659207c04ed9c4afd306a628","tool_name":"missing","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',6,1798585402277805291,'ToolCallFailed','{"$":"ToolCallFailed","call_id":"call_659207c04ed9c4afd306a628","tool_name":"missing","error":{"$":"Failure","code":"ToolNotFound","message":"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.","reason":"TOOL_NOT_FOUND","status":"NOT_FOUND","violations":[],"retry_after":null,"effect":"NONE"}}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',7,1798585402292040852,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',8,1798585402292168511,'AssistantDelta','{"$":"AssistantDelta","text":"ToolNotFound"}');
INSERT INTO "toolwire_events" VALUES('run_a820abdf44ecfcb6afe17429',9,1798585402320600506,'RunCompleted','{"$":"RunCompleted","text":"ToolNotFound","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0},"messages":[{"$":"UserMessage","text":"missing","files":[]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"missing","arguments_json":"{\"order\":\"A-7\"}","id":"call_f304b6a113f5e739d639b5d3"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_f304b6a113f5e739d639b5d3","content":"{\"error\":{\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\"}}","is_error":true,"files":[]},{"$":"AssistantMessage","text":"ToolNotFound","tool_calls":[],"provider_state":""}]}');
CREATE TABLE toolwire_files (
	app TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	size BIGINT NOT NULL, 
	is_refused BOOLEAN NOT NULL, 
	description_json TEXT NOT NULL, 
	file_json TEXT NOT NULL, 
	PRIMARY KEY (app, tenant, subject, conversation_id, position, number), 
	FOREIGN KEY(app, tenant, subject, conversation_id) REFERENCES toolwire_conversations (app, tenant, subject, conversation_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_files" VALUES('shop','acme','ada','parcel',0,0,61,0,'"[File \"parcel.png\": image/png, 10 bytes]"','{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"}');
INSERT INTO "toolwire_files" VALUES('shop','acme','ada','parcel',0,1,61,0,'"[File \"note.txt\": text/plain, 11 bytes]"','{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}');
INSERT INTO "toolwire_files" VALUES('shop','acme','ada','parcel',2,0,62,0,'"[File \"scan.pdf\": application/pdf, 7 bytes]"','{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}');
CREATE TABLE toolwire_format (
	version INTEGER NOT NULL
);
INSERT INTO "toolwire_format" VALUES(2);
CREATE TABLE toolwire_masked_contexts (
	run_id TEXT NOT NULL, 
	context_json TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_masked_contexts" VALUES('run_a1cd66b82a99b7b38073fb41','"{\"customer\":\"Zo\u00eb\",\"token\":\"**********\"}"');
CREATE TABLE toolwire_messages (
	app TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	starts_exchange BOOLEAN NOT NULL, 
	text_before BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	message_json TEXT NOT NULL, 
	reasoning_json TEXT, 
	PRIMARY KEY (app, tenant, subject, conversation_id, position), 
	FOREIGN KEY(app, tenant, subject, conversation_id) REFERENCES toolwire_conversations (app, tenant, subject, conversation_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_messages" VALUES('shop','acme','ada','parcel',0,1,0,158,'{"$":"UserMessage","text":"scan","files":[]}',NULL);
INSERT INTO "toolwire_messages" VALUES('shop','acme','ada','parcel',1,0,36,121,'{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_977971718186f75fc0854bf6"}],"provider_state":""}','"reasoning"');
INSERT INTO "toolwire_messages" VALUES('shop','acme','ada','parcel',2,0,148,183,'{"$":"ToolResult","tool_call_id":"call_977971718186f75fc0854bf6","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[]}',NULL);
INSERT INTO "toolwire_messages" VALUES('shop','acme','ada','parcel',3,0,269,79,'{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}',NULL);
CREATE TABLE toolwire_probes (
	filler BLOB NOT NULL
);
CREATE TABLE toolwire_recoveries (
	run_id TEXT NOT NULL, 
	tries INTEGER NOT NULL, 
	replica_id TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
CREATE TABLE toolwire_replicas (
	replica_id TEXT NOT NULL, 
	app TEXT NOT NULL, 
	beat BIGINT NOT NULL, 
	lease DOUBLE NOT NULL, 
	PRIMARY KEY (replica_id)
);
INSERT INTO "toolwire_replicas" VALUES('replica_29e0ce95f01d2d671027e6c8','shop',1798585400984209690,0.5);
CREATE TABLE toolwire_runs (
	run_id TEXT NOT NULL, 
	app TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	request_id TEXT, 
	request_digest TEXT NOT NULL, 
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
INSERT INTO "toolwire_runs" VALUES('run_a6622a8a278f823b60bbc97a','shop','acme','ada','clerk','','approval','ed8f13d307f3de9548be27a62b0b8fd145ba2c574a69c8d5bcc5bbc895740a8b','running',1.79858540139292860031e+09,NULL,8,0,1,1,4,1.5363969996542437002e-03,'"look refund"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"look refund","conversation_id":"","request_id":"approval","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_40bbda1ebbf50265a0e9b7da','shop','acme','ada','clerk','','half-way','785b1cf15100984137b9737593b9e346d9ceae3cefd61a65877d4fafc4682e98','running',1.79858540153958487511e+09,NULL,9,0,1,1,5,5.91632499981642467901e-03,'"pack+label+charge"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack+label+charge","conversation_id":"","request_id":"half-way","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_d5bbd253df8b8512abd7a82c','shop','acme','ada','clerk','parcel','files','0a0b822cb48bc27cbb1761a945fea67bc67c82b834bd855744690d519f9528ad','completed',1.79858540168104505535e+09,1.79858540179291629792e+09,7,0,1,1,4,1.45832000089285429567e-03,'"scan"','[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0}]','{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"clerk","input":"scan","conversation_id":"parcel","request_id":"files","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_a1cd66b82a99b7b38073fb41','shop','acme','ada','desk','','secret','gAAAAABrNDw5diipt_tDMclrZHaIqCkadNSR6HJq5gtCnrK_vB-znj-fwUWnz1Ve_U8JfjKFKpjoWJhUnA92M3_YL38XcXHrDbBj1KkRhuurbHoH9P_9NH_tlxp5B-Vyx5tfrDmj4h65pSGdoX5VTbuJCwXkDv2aDdehdLxYCZN_lKmgDwwXkI0=','running',1.798585401834158659e+09,NULL,4,0,1,1,2,0.000615302000369411,'"locate unlock"',NULL,'{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"desk","input":"locate unlock","conversation_id":"","request_id":"secret","client_tools":[{"$":"ClientTool","name":"locate","description":"Gives the city.","input_schema_json":""}],"limits":{"$":"Limits","max_turns":7,"max_tool_calls":200,"max_total_tokens":null,"timeout":200.0}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_a820abdf44ecfcb6afe17429','shop','acme','ada','flaky','','retried','511cbac1ca8b34b8da9dea49ae939f035785b11bd0f1791015ab9d817aa7fbae','completed',1.79858540192519712449e+09,1.79858540232060718543e+09,9,0,1,1,4,2.68731292000666144303e-01,'"missing"','[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0}]','{"$":"Assignment","request":{"$":"RunRequest","agent":"flaky","input":"missing","conversation_id":"","request_id":"retried","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
CREATE TABLE toolwire_secrets (
	run_id TEXT NOT NULL, 
	encrypted TEXT, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_secrets" VALUES('run_a6622a8a278f823b60bbc97a','gAAAAABrNDw5zHHpVKikMbS2FJ7N7fp_jtMHdZonuGpSipdqMMJsP62a7hkJhWky4RonielxQmo1GUMQK0KKf6V75eWWGwhqquHaw_iLqQY-hCLBSVbQ3i-rMZbE8FwXE3D_vmZidmb3_BkyHU1NcVBzReMDHHZX1RQUpVRPq9uoNNhsR-LXWnXTNTfjyiNQP_Eo63dLk6bD3w5KnPmpLyrLZSEz5e9zStD37PWQNsVMZeqHPgvpn6rg_9a2gKp8eQAifIWn-jOr');
INSERT INTO "toolwire_secrets" VALUES('run_40bbda1ebbf50265a0e9b7da','gAAAAABrNDw5ugvFCWSqk_Q6Te-h5wY3DJHdjpAaaE4qLsK6pbI4e4GbG1b-UzpO0u58pKMR2garSKR8aI-SNtGvhcACBRnmk8e4vUEV4jqW3x0q2G3AxrobiBi33xSwM5ynYlzo5SJkIVsNz_d--aeP5EtmuIPDJkrwKdAW6wpWlkMvs6OaUuH1N61FBEv0PibOTGHsx-S56aP_-YE_8zy8vMQBxN-B6YSV_wcq1caqD6EseV3zciCV5cbl-pgiIPZ8FKkl75gT');
INSERT INTO "toolwire_secrets" VALUES('run_a1cd66b82a99b7b38073fb41','gAAAAABrNDw56Q5TidXzuBOdubfg56ocjVy3HqqwrzlYU1g4GU4Rdot4RAsxYok3dc6ck0XDWUuIot9_Gu7oB__GDozXN_3A-zPkP7D5v95Vw2RnQmf4aRX4wANNH5FW0jDhBjF-inNBm0dbo7k4VyGt2KiSYYbJqUQrq3pKomMTI62R54uNjEdtLW8ak0HWCKKcjRj2nTnZeLOJYyXlies19aRnD9_UHjmvhOgTaNs368-OXH6XNjwzaY2Wi7DHSyTqkH6SvkYQuTGBtp48fziFn4U749zd4zI0XVVb1i3KkiZpX_00IqVB5M2SQJO6Doq8Z75x1HmG9kK4jJb635r2Q27oj94sPwUcgQ_oDKf3WbbZiFlHOYJS_3SWFG91bJ-FLQz2cwS6yrYZhmPpn2cpHnYdEy86EaBCcyb8BC8UMOr_uHu8JaxByU3Q-yHgUIZpz4LZOw4yEym3EMPMi9F2lmbM5VB8NJd2UOTC2LxWoxkiOi7W1ozoZoFziikC562OXl26Lefw2a-qON2cF-N7FIpfMXZLWmNT85Mmu5NUFdZq4peXLimtDG1dGmOBVQn6VkYlIcJNN9iWoEC19985-yREASicZAKbj6WPAphawfzxgYkSPYcbU0VAgjEMFD--G0F4OkzuqaIPU7-etTns2it8JbK2Xt53NHcRI73WK1e6JDW1X46BOWGSuzsNOXmCKmepGn9m2E67LfywkdgpF3SI9knDRAtyOej3in59YCU8kZgjlpheDBd0MQgDs_4fNKTROBNF');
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
INSERT INTO "toolwire_waits" VALUES('run_a6622a8a278f823b60bbc97a','call_f12cfa1c544ed502d688de31',8,'finance',1,'{"$":"ToolCallWaiting","call_id":"call_f12cfa1c544ed502d688de31","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T23:03:21.521407+00:00"}}',NULL);
INSERT INTO "toolwire_waits" VALUES('run_a1cd66b82a99b7b38073fb41','call_6597da15eabc9ead2d16cccb',4,'',1,'{"$":"ToolCallWaiting","call_id":"call_6597da15eabc9ead2d16cccb","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T23:03:21.911894+00:00"}}',NULL);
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
INSERT INTO "workflow_input" VALUES('run_a6622a8a278f823b60bbc97a','{"namedArgs":{},"positionalArgs":["run_a6622a8a278f823b60bbc97a"]}',1798585401000);
INSERT INTO "workflow_input" VALUES('run_40bbda1ebbf50265a0e9b7da','{"namedArgs":{},"positionalArgs":["run_40bbda1ebbf50265a0e9b7da"]}',1798585401000);
INSERT INTO "workflow_input" VALUES('run_d5bbd253df8b8512abd7a82c','{"namedArgs":{},"positionalArgs":["run_d5bbd253df8b8512abd7a82c"]}',1798585401000);
INSERT INTO "workflow_input" VALUES('run_a1cd66b82a99b7b38073fb41','{"namedArgs":{},"positionalArgs":["run_a1cd66b82a99b7b38073fb41"]}',1798585401000);
INSERT INTO "workflow_input" VALUES('run_a820abdf44ecfcb6afe17429','{"namedArgs":{},"positionalArgs":["run_a820abdf44ecfcb6afe17429"]}',1798585401000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('run_d5bbd253df8b8512abd7a82c','null',NULL,1798585401000);
INSERT INTO "workflow_output" VALUES('run_a820abdf44ecfcb6afe17429','null',NULL,1798585402000);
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
INSERT INTO "workflow_status" VALUES('run_a6622a8a278f823b60bbc97a','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_29e0ce95f01d2d671027e6c8',1798585401000,1798585401000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'919fcc8e-663e-43d4-bdcb-f76e3e455cf0',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','919fcc8e-663e-43d4-bdcb-f76e3e455cf0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_40bbda1ebbf50265a0e9b7da','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_29e0ce95f01d2d671027e6c8',1798585401000,1798585401000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'860ffd0b-4020-42d4-a905-fba340cbb143',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','860ffd0b-4020-42d4-a905-fba340cbb143',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_d5bbd253df8b8512abd7a82c','SUCCESS','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_29e0ce95f01d2d671027e6c8',1798585401000,1798585401000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798585401000,'null',NULL,NULL,0,'toolwire','50fcbc18-b7f0-4771-8985-4789e67e9e88',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_a1cd66b82a99b7b38073fb41','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_29e0ce95f01d2d671027e6c8',1798585401000,1798585401000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'e606ab13-ff43-48de-8e1e-b2ed590df796',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','e606ab13-ff43-48de-8e1e-b2ed590df796',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_a820abdf44ecfcb6afe17429','SUCCESS','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_29e0ce95f01d2d671027e6c8',1798585401000,1798585402000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798585402000,'null',NULL,NULL,0,'toolwire','792d0957-1931-4358-a6f2-453fbd736e09',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX toolwire_runs_end ON toolwire_runs (app, ended_at, epoch);
CREATE INDEX toolwire_runs_conversation ON toolwire_runs (conversation_id);
CREATE UNIQUE INDEX toolwire_runs_request ON toolwire_runs (app, tenant, subject, request_id);
CREATE INDEX toolwire_runs_owner ON toolwire_runs (app, tenant, subject, created_at);
CREATE INDEX toolwire_conversations_age ON toolwire_conversations (app, updated_at);
CREATE INDEX toolwire_calls_age ON toolwire_calls (app, created_at);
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
