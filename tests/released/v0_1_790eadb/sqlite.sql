BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('e1138bc2-a3b9-48d3-91f0-349247beb276','shop/1',1798580198000,1798580198000,'toolwire');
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
INSERT INTO "operation_outputs" VALUES('run_cbe764f043b76b7b06a80c9a',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"look\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_d287ec8210270420cecbbe6f\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199020,1798580199039,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_cbe764f043b76b7b06a80c9a',2,'tool','"[\"{\\\"result\\\":\\\"look A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580199048,1798580199059,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_cbe764f043b76b7b06a80c9a',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"refund\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_fffe7cf2813fc5e00927ca6c\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199063,1798580199076,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_1fc3f8a405962e6b2b6c9bd3',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_1f73402a9b455053ae78cc50\"},{\"$\":\"ToolCall\",\"name\":\"label\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_ee621bcc9dcda2d473fb475b\"},{\"$\":\"ToolCall\",\"name\":\"charge\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_133c24885bc66d60897f7899\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199140,1798580199146,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_1fc3f8a405962e6b2b6c9bd3',2,'tool','"[\"{\\\"result\\\":\\\"pack A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580199149,1798580199165,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_2b146b744a3388a4b065c3a1',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"scan\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_a4e83595c46b2521d20f0284\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199268,1798580199285,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_2b146b744a3388a4b065c3a1',2,'tool','"[\"{\\\"result\\\":[{\\\"data\\\":\\\"JVBERi0A/g==\\\",\\\"media_type\\\":\\\"application/pdf\\\",\\\"name\\\":\\\"scan.pdf\\\"}]}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580199292,1798580199307,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_2b146b744a3388a4b065c3a1',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"[''[File \\\"scan.pdf\\\": application/pdf, 7 bytes]'']\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199312,1798580199320,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_4df88c0daa4fde71ffc9cee9',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"locate\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_cb70fff14fa92e1b3166367a\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199408,1798580199419,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_3ce211a6582b745ad65eac87',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"missing\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_61c7a256971fa4363a112348\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199480,1798580199796,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_3ce211a6582b745ad65eac87',2,'tool','"[{\"$\":\"Failure\",\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\",\"reason\":\"TOOL_NOT_FOUND\",\"status\":\"NOT_FOUND\",\"violations\":[],\"retry_after\":null},{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580199804,1798580199807,'portable_json','toolwire',1798580199000);
INSERT INTO "operation_outputs" VALUES('run_3ce211a6582b745ad65eac87',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"ToolNotFound\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"',NULL,NULL,1798580199813,1798580199824,'portable_json','toolwire',1798580199000);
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
INSERT INTO "toolwire_attachments" VALUES('run_2b146b744a3388a4b065c3a1','{"$":"Attachments","context_json":"","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]}');
INSERT INTO "toolwire_attachments" VALUES('run_4df88c0daa4fde71ffc9cee9','{"$":"Attachments","context_json":"{\"customer\":\"Zo\u00eb\",\"token\":\"open-sesame\"}","files":[],"include_inner_events":true}');
CREATE TABLE toolwire_attempts (
	run_id TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	PRIMARY KEY (run_id, call_id, attempt), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_attempts" VALUES('run_cbe764f043b76b7b06a80c9a','call_e0b13eb99174c3e15649ec6d',1);
INSERT INTO "toolwire_attempts" VALUES('run_1fc3f8a405962e6b2b6c9bd3','call_5b2b809dda669f8b47b55180',1);
INSERT INTO "toolwire_attempts" VALUES('run_1fc3f8a405962e6b2b6c9bd3','call_c3294b37401a14a4fba7823c',1);
INSERT INTO "toolwire_attempts" VALUES('run_1fc3f8a405962e6b2b6c9bd3','call_1fe036582cd9a75ab11a2904',1);
INSERT INTO "toolwire_attempts" VALUES('run_2b146b744a3388a4b065c3a1','call_21d6365773bbef443558f58e',1);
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
INSERT INTO "toolwire_calls" VALUES('2910d57b2a972f07b9208b4ffb6081c1e8a95bb2dc50d8bf14441e52b95da5c4','shop','2a8518b8d741d6243585797c9f09bbee18fb4f02fe6e45718c669d79e3e5e2cc','0e4bb237115feece0ed0e6b2107e43e4dbe638004b7862ee92b9e8327879aa28','claim_e5353ec4c975655fa324525c','replica_ecaef27cceaeffa979767eeb',1.79858019893789958958e+09,1.79858025943789958953e+09,'"{\"result\":\"Paid 12.50.\"}"');
INSERT INTO "toolwire_calls" VALUES('c0ff724a191a1354d9ce82674161a3ee7c96ca436b74d2137ae1ef9f06554878','shop','75e0fd41d8b68eacc7d9f5d1b87739c9fe6c8494f36249c689ea207b7dc361f3','93397bd440b995e14cec5f53601c204934866df5698fd25fda891c48e53a691a','claim_3de822086305559a7aa2798a','replica_ecaef27cceaeffa979767eeb',1.7985801989564876557e+09,1.7985802594564876556e+09,'{"$":"Failure","code":"ToolExecutionFailed","message":"The account has too little.","reason":"NO_FUNDS","status":"FAILED_PRECONDITION","violations":[],"retry_after":null,"effect":"FAILED"}');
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
INSERT INTO "toolwire_conversations" VALUES('shop','acme','ada','parcel',NULL,1.79858019933692026134e+09,'[[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_a4e83595c46b2521d20f0284"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_a4e83595c46b2521d20f0284","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]]');
CREATE TABLE toolwire_events (
	run_id TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	time_ns BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	event_json TEXT NOT NULL, 
	PRIMARY KEY (run_id, sequence), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',1,1798580198977031237,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',2,1798580199028049060,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',3,1798580199047973614,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_e0b13eb99174c3e15649ec6d","tool_name":"look","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',4,1798580199057230134,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_e0b13eb99174c3e15649ec6d","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',5,1798580199063445994,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_e0b13eb99174c3e15649ec6d","tool_name":"look","output_json":"{\"result\":\"look A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',6,1798580199069143846,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',7,1798580199088000999,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_3e791fd2c84ef504022c0205","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_cbe764f043b76b7b06a80c9a',8,1798580199091965743,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_3e791fd2c84ef504022c0205","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T21:36:39.091935+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',1,1798580199106375352,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',2,1798580199142937688,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',3,1798580199149408500,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_5b2b809dda669f8b47b55180","tool_name":"pack","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',4,1798580199149648886,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_1fe036582cd9a75ab11a2904","tool_name":"label","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',5,1798580199149765589,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_c3294b37401a14a4fba7823c","tool_name":"charge","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',6,1798580199164966611,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_5b2b809dda669f8b47b55180","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',7,1798580199173555126,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_5b2b809dda669f8b47b55180","tool_name":"pack","output_json":"{\"result\":\"pack A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',8,1798580199176479779,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_c3294b37401a14a4fba7823c","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_1fc3f8a405962e6b2b6c9bd3',9,1798580199179948478,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_1fe036582cd9a75ab11a2904","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_2b146b744a3388a4b065c3a1',1,1798580199224449060,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_2b146b744a3388a4b065c3a1',2,1798580199271392161,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_2b146b744a3388a4b065c3a1',3,1798580199292144488,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_21d6365773bbef443558f58e","tool_name":"scan","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_2b146b744a3388a4b065c3a1',4,1798580199312039144,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_21d6365773bbef443558f58e","tool_name":"scan","output_json":"{\"result\":[{\"data\":\"JVBERi0A/g==\",\"media_type\":\"application/pdf\",\"name\":\"scan.pdf\"}]}"}');
INSERT INTO "toolwire_events" VALUES('run_2b146b744a3388a4b065c3a1',5,1798580199316245786,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_2b146b744a3388a4b065c3a1',6,1798580199316365033,'AssistantDelta','{"$":"AssistantDelta","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']"}');
INSERT INTO "toolwire_events" VALUES('run_2b146b744a3388a4b065c3a1',7,1798580199329666296,'RunCompleted','{"$":"RunCompleted","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0},"messages":[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_a4e83595c46b2521d20f0284"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_a4e83595c46b2521d20f0284","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]}');
INSERT INTO "toolwire_events" VALUES('run_4df88c0daa4fde71ffc9cee9',1,1798580199369914802,'RunStarted','{"$":"RunStarted","agent":"desk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_4df88c0daa4fde71ffc9cee9',2,1798580199413244800,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_4df88c0daa4fde71ffc9cee9',3,1798580199422869911,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_f871841a0727d8f4538dcd0c","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_4df88c0daa4fde71ffc9cee9',4,1798580199429375339,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_f871841a0727d8f4538dcd0c","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T21:36:39.429349+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',1,1798580199445343047,'RunStarted','{"$":"RunStarted","agent":"flaky","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',2,1798580199483685901,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',3,1798580199483925165,'AttemptFailed','{"$":"AssistantDelta","text":"","stands_for":{"$":"AttemptFailed","turn":1,"error":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25},"retry_delay":{"$":"Duration","value":0.306756}}}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',4,1798580199793003676,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":2,"cause":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25}}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',5,1798580199803232982,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_1ff277b783e6252f1d9b7b43","tool_name":"missing","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',6,1798580199813046221,'ToolCallFailed','{"$":"ToolCallFailed","call_id":"call_1ff277b783e6252f1d9b7b43","tool_name":"missing","error":{"$":"Failure","code":"ToolNotFound","message":"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.","reason":"TOOL_NOT_FOUND","status":"NOT_FOUND","violations":[],"retry_after":null}}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',7,1798580199818827346,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',8,1798580199818952602,'AssistantDelta','{"$":"AssistantDelta","text":"ToolNotFound"}');
INSERT INTO "toolwire_events" VALUES('run_3ce211a6582b745ad65eac87',9,1798580199834883119,'RunCompleted','{"$":"RunCompleted","text":"ToolNotFound","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0},"messages":[{"$":"UserMessage","text":"missing"},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"missing","arguments_json":"{\"order\":\"A-7\"}","id":"call_61c7a256971fa4363a112348"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_61c7a256971fa4363a112348","content":"{\"error\":{\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\"}}","is_error":true},{"$":"AssistantMessage","text":"ToolNotFound","tool_calls":[],"provider_state":""}]}');
CREATE TABLE toolwire_format (
	version INTEGER NOT NULL
);
INSERT INTO "toolwire_format" VALUES(1);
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
INSERT INTO "toolwire_replicas" VALUES('replica_ecaef27cceaeffa979767eeb','shop',1798580198697203242,0.5);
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
INSERT INTO "toolwire_runs" VALUES('run_cbe764f043b76b7b06a80c9a','shop','acme','ada','clerk','','approval','ed8f13d307f3de9548be27a62b0b8fd145ba2c574a69c8d5bcc5bbc895740a8b','running',1.79858019897111225124e+09,NULL,8,0,1,1,4,1.52489799984323326498e-03,'"look refund"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"look refund","conversation_id":"","request_id":"approval","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_1fc3f8a405962e6b2b6c9bd3','shop','acme','ada','clerk','','half-way','785b1cf15100984137b9737593b9e346d9ceae3cefd61a65877d4fafc4682e98','running',1.79858019910608744624e+09,NULL,9,0,1,1,5,4.25733699989905289839e-03,'"pack+label+charge"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack+label+charge","conversation_id":"","request_id":"half-way","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_2b146b744a3388a4b065c3a1','shop','acme','ada','clerk','parcel','files','0a0b822cb48bc27cbb1761a945fea67bc67c82b834bd855744690d519f9528ad','completed',1.79858019922314953803e+09,1.79858019932967376714e+09,7,0,1,1,4,5.47022399996421881951e-03,'"scan"','[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0}]','{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"clerk","input":"scan","conversation_id":"parcel","request_id":"files","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_4df88c0daa4fde71ffc9cee9','shop','acme','ada','desk','','secret','2db7a85a5559844e3f480296f0a8d9ebb546c7baa2dbfe674a48a2db445c7523','running',1.79858019936907219879e+09,NULL,4,0,1,1,2,4.89976000039860082324e-04,'"locate unlock"',NULL,'{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"desk","input":"locate unlock","conversation_id":"","request_id":"secret","client_tools":[{"$":"ClientTool","name":"locate","description":"Gives the city.","input_schema_json":""}],"limits":{"$":"Limits","max_turns":7,"max_tool_calls":200,"max_total_tokens":null,"timeout":200.0}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_3ce211a6582b745ad65eac87','shop','acme','ada','flaky','','retried','511cbac1ca8b34b8da9dea49ae939f035785b11bd0f1791015ab9d817aa7fbae','completed',1.79858019944500398638e+09,1.79858019983489108087e+09,9,0,1,1,4,3.1090000999995481834e-01,'"missing"','[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0}]','{"$":"Assignment","request":{"$":"RunRequest","agent":"flaky","input":"missing","conversation_id":"","request_id":"retried","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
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
INSERT INTO "toolwire_waits" VALUES('run_cbe764f043b76b7b06a80c9a','call_3e791fd2c84ef504022c0205',8,'finance',1,'{"$":"ToolCallWaiting","call_id":"call_3e791fd2c84ef504022c0205","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T21:36:39.091935+00:00"}}',NULL);
INSERT INTO "toolwire_waits" VALUES('run_4df88c0daa4fde71ffc9cee9','call_f871841a0727d8f4538dcd0c',4,'',1,'{"$":"ToolCallWaiting","call_id":"call_f871841a0727d8f4538dcd0c","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T21:36:39.429349+00:00"}}',NULL);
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
INSERT INTO "workflow_input" VALUES('run_cbe764f043b76b7b06a80c9a','{"namedArgs":{},"positionalArgs":["run_cbe764f043b76b7b06a80c9a"]}',1798580199000);
INSERT INTO "workflow_input" VALUES('run_1fc3f8a405962e6b2b6c9bd3','{"namedArgs":{},"positionalArgs":["run_1fc3f8a405962e6b2b6c9bd3"]}',1798580199000);
INSERT INTO "workflow_input" VALUES('run_2b146b744a3388a4b065c3a1','{"namedArgs":{},"positionalArgs":["run_2b146b744a3388a4b065c3a1"]}',1798580199000);
INSERT INTO "workflow_input" VALUES('run_4df88c0daa4fde71ffc9cee9','{"namedArgs":{},"positionalArgs":["run_4df88c0daa4fde71ffc9cee9"]}',1798580199000);
INSERT INTO "workflow_input" VALUES('run_3ce211a6582b745ad65eac87','{"namedArgs":{},"positionalArgs":["run_3ce211a6582b745ad65eac87"]}',1798580199000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('run_2b146b744a3388a4b065c3a1','null',NULL,1798580199000);
INSERT INTO "workflow_output" VALUES('run_3ce211a6582b745ad65eac87','null',NULL,1798580199000);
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
INSERT INTO "workflow_status" VALUES('run_cbe764f043b76b7b06a80c9a','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_ecaef27cceaeffa979767eeb',1798580199000,1798580199000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'3fce894f-751d-40d9-bf60-6662c4750fd5',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','3fce894f-751d-40d9-bf60-6662c4750fd5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_1fc3f8a405962e6b2b6c9bd3','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_ecaef27cceaeffa979767eeb',1798580199000,1798580199000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'899712ec-6f18-4a11-b6ab-6f0c87dd646e',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','899712ec-6f18-4a11-b6ab-6f0c87dd646e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_2b146b744a3388a4b065c3a1','SUCCESS','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_ecaef27cceaeffa979767eeb',1798580199000,1798580199000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798580199000,'null',NULL,NULL,0,'toolwire','d418a292-3e54-4b30-9fd1-251ba30ea40e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_4df88c0daa4fde71ffc9cee9','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_ecaef27cceaeffa979767eeb',1798580199000,1798580199000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'2fa4d115-35be-4c98-820d-9a940ea97109',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','2fa4d115-35be-4c98-820d-9a940ea97109',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_3ce211a6582b745ad65eac87','SUCCESS','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_ecaef27cceaeffa979767eeb',1798580199000,1798580199000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798580199000,'null',NULL,NULL,0,'toolwire','e521f2cf-72ef-4503-bab7-d3c73146fd9e',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX toolwire_runs_end ON toolwire_runs (app, ended_at, epoch);
CREATE INDEX toolwire_runs_owner ON toolwire_runs (app, tenant, subject, created_at);
CREATE UNIQUE INDEX toolwire_runs_request ON toolwire_runs (app, tenant, subject, request_id);
CREATE INDEX toolwire_runs_conversation ON toolwire_runs (conversation_id);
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
