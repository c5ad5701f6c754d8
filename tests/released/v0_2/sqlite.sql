BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('5160603b-def0-4e08-8037-536be338069c','shop/1',1798580960000,1798580960000,'toolwire');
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
INSERT INTO "operation_outputs" VALUES('run_4439477355ccc75bbb5b715c',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"look\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_a0633b92a512898bee5a649b\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580960601,1798580960628,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_4439477355ccc75bbb5b715c',2,'tool','"[\"{\\\"result\\\":\\\"look A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580960649,1798580960680,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_4439477355ccc75bbb5b715c',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"refund\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_a3e40daef292cc3bb097c30f\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580960688,1798580960700,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_7345e28cc68058425059d4bb',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_94dec3378b4f9f091a619696\"},{\"$\":\"ToolCall\",\"name\":\"label\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_64c7562ae798b7ec9f34d108\"},{\"$\":\"ToolCall\",\"name\":\"charge\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_c824e4db44433cc342ba64e2\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580960757,1798580960763,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_7345e28cc68058425059d4bb',2,'tool','"[\"{\\\"result\\\":\\\"pack A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580960766,1798580960795,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_1e93c34d55322cce3a6d9e89',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"scan\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_5518818d2e8016e1f537208e\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580960904,1798580960918,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_1e93c34d55322cce3a6d9e89',2,'tool','"[\"{\\\"result\\\":[{\\\"data\\\":\\\"JVBERi0A/g==\\\",\\\"media_type\\\":\\\"application/pdf\\\",\\\"name\\\":\\\"scan.pdf\\\"}]}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580960925,1798580960951,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_1e93c34d55322cce3a6d9e89',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"[''[File \\\"scan.pdf\\\": application/pdf, 7 bytes]'']\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580960971,1798580960995,'portable_json','toolwire',1798580960000);
INSERT INTO "operation_outputs" VALUES('run_a449f50517b945fdb4c55172',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"locate\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_bc77814df69ad88f0667abd1\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580961157,1798580961172,'portable_json','toolwire',1798580961000);
INSERT INTO "operation_outputs" VALUES('run_d17867ae1234a722062532b0',1,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"missing\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_f4364f206195a686ce27d731\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580961257,1798580961534,'portable_json','toolwire',1798580961000);
INSERT INTO "operation_outputs" VALUES('run_d17867ae1234a722062532b0',2,'tool','"[{\"$\":\"Failure\",\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\",\"reason\":\"TOOL_NOT_FOUND\",\"status\":\"NOT_FOUND\",\"violations\":[],\"retry_after\":null,\"effect\":\"NONE\"},{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0}]"',NULL,NULL,1798580961541,1798580961550,'portable_json','toolwire',1798580961000);
INSERT INTO "operation_outputs" VALUES('run_d17867ae1234a722062532b0',3,'model','"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"ToolNotFound\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0}}"',NULL,NULL,1798580961564,1798580961612,'portable_json','toolwire',1798580961000);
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
INSERT INTO "toolwire_attachments" VALUES('run_1e93c34d55322cce3a6d9e89','{"$":"Attachments","context_json":"","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}],"include_inner_events":false}');
INSERT INTO "toolwire_attachments" VALUES('run_a449f50517b945fdb4c55172','{"$":"Attachments","context_json":"{\"customer\":\"Zo\u00eb\",\"token\":\"open-sesame\"}","files":[],"include_inner_events":true}');
CREATE TABLE toolwire_attempts (
	run_id TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	PRIMARY KEY (run_id, call_id, attempt), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_attempts" VALUES('run_4439477355ccc75bbb5b715c','call_7377c700ca6b1f1a55fad519',1);
INSERT INTO "toolwire_attempts" VALUES('run_7345e28cc68058425059d4bb','call_e272eafba54400ada2a15b12',1);
INSERT INTO "toolwire_attempts" VALUES('run_7345e28cc68058425059d4bb','call_4103ec15de85b7213660eef9',1);
INSERT INTO "toolwire_attempts" VALUES('run_7345e28cc68058425059d4bb','call_53d2fb3eefabd8d98389531d',1);
INSERT INTO "toolwire_attempts" VALUES('run_1e93c34d55322cce3a6d9e89','call_f77cc67963a31d38451b058b',1);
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
INSERT INTO "toolwire_calls" VALUES('2910d57b2a972f07b9208b4ffb6081c1e8a95bb2dc50d8bf14441e52b95da5c4','shop','2a8518b8d741d6243585797c9f09bbee18fb4f02fe6e45718c669d79e3e5e2cc','0e4bb237115feece0ed0e6b2107e43e4dbe638004b7862ee92b9e8327879aa28','claim_4ffb1fd11c9d564c0ca5db75','replica_7884ee265e92068ad4e9921b',1.79858096045810437199e+09,1.79858102095810437203e+09,'"{\"result\":\"Paid 12.50.\"}"');
INSERT INTO "toolwire_calls" VALUES('c0ff724a191a1354d9ce82674161a3ee7c96ca436b74d2137ae1ef9f06554878','shop','75e0fd41d8b68eacc7d9f5d1b87739c9fe6c8494f36249c689ea207b7dc361f3','93397bd440b995e14cec5f53601c204934866df5698fd25fda891c48e53a691a','claim_5eca3b08b73601424704f964','replica_7884ee265e92068ad4e9921b',1.79858096048877763748e+09,1.79858102098877763747e+09,'{"$":"Failure","code":"ToolExecutionFailed","message":"The account has too little.","reason":"NO_FUNDS","status":"FAILED_PRECONDITION","violations":[],"retry_after":null,"effect":"FAILED"}');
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
INSERT INTO "toolwire_conversations" VALUES('shop','acme','ada','parcel',NULL,1798580961.01338,'[[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_5518818d2e8016e1f537208e"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_5518818d2e8016e1f537208e","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]]');
CREATE TABLE toolwire_events (
	run_id TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	time_ns BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	event_json TEXT NOT NULL, 
	PRIMARY KEY (run_id, sequence), 
	FOREIGN KEY(run_id) REFERENCES toolwire_runs (run_id) ON DELETE CASCADE
);
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',1,1798580960517185704,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',2,1798580960616433785,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',3,1798580960649198039,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_7377c700ca6b1f1a55fad519","tool_name":"look","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',4,1798580960679845721,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_7377c700ca6b1f1a55fad519","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',5,1798580960688617157,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_7377c700ca6b1f1a55fad519","tool_name":"look","output_json":"{\"result\":\"look A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',6,1798580960694739533,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',7,1798580960708362652,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_30d2ed9adcd66916c98a9505","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_4439477355ccc75bbb5b715c',8,1798580960713930631,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_30d2ed9adcd66916c98a9505","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T21:49:20.713891+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',1,1798580960726503599,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',2,1798580960761047916,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',3,1798580960766055435,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_e272eafba54400ada2a15b12","tool_name":"pack","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',4,1798580960766377722,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_53d2fb3eefabd8d98389531d","tool_name":"label","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',5,1798580960767963171,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_4103ec15de85b7213660eef9","tool_name":"charge","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',6,1798580960788238101,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_e272eafba54400ada2a15b12","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',7,1798580960797928838,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_4103ec15de85b7213660eef9","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',8,1798580960802289519,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_e272eafba54400ada2a15b12","tool_name":"pack","output_json":"{\"result\":\"pack A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_7345e28cc68058425059d4bb',9,1798580960807976415,'ToolCallProgress','{"$":"ToolCallProgress","call_id":"call_53d2fb3eefabd8d98389531d","message":"Working.","fraction":0.5}');
INSERT INTO "toolwire_events" VALUES('run_1e93c34d55322cce3a6d9e89',1,1798580960852802679,'RunStarted','{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_1e93c34d55322cce3a6d9e89',2,1798580960913184616,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_1e93c34d55322cce3a6d9e89',3,1798580960925769061,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_f77cc67963a31d38451b058b","tool_name":"scan","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_1e93c34d55322cce3a6d9e89',4,1798580960968556114,'ToolCallCompleted','{"$":"ToolCallCompleted","call_id":"call_f77cc67963a31d38451b058b","tool_name":"scan","output_json":"{\"result\":[{\"data\":\"JVBERi0A/g==\",\"media_type\":\"application/pdf\",\"name\":\"scan.pdf\"}]}"}');
INSERT INTO "toolwire_events" VALUES('run_1e93c34d55322cce3a6d9e89',5,1798580960976664738,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_1e93c34d55322cce3a6d9e89',6,1798580960976848540,'AssistantDelta','{"$":"AssistantDelta","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']"}');
INSERT INTO "toolwire_events" VALUES('run_1e93c34d55322cce3a6d9e89',7,1798580961009409483,'RunCompleted','{"$":"RunCompleted","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0},"messages":[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_5518818d2e8016e1f537208e"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_5518818d2e8016e1f537208e","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]}');
INSERT INTO "toolwire_events" VALUES('run_a449f50517b945fdb4c55172',1,1798580961094096395,'RunStarted','{"$":"RunStarted","agent":"desk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_a449f50517b945fdb4c55172',2,1798580961161588391,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_a449f50517b945fdb4c55172',3,1798580961178272806,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_c16d88acb98259db6a361dd9","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_a449f50517b945fdb4c55172',4,1798580961181136479,'ToolCallWaiting','{"$":"ToolCallWaiting","call_id":"call_c16d88acb98259db6a361dd9","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T21:49:21.181103+00:00"}}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',1,1798580961197371462,'RunStarted','{"$":"RunStarted","agent":"flaky","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',2,1798580961264355050,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',3,1798580961264571461,'AttemptFailed','{"$":"AttemptFailed","turn":1,"error":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25,"effect":"UNKNOWN"},"retry_delay":{"$":"Duration","value":0.258664}}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',4,1798580961524408655,'TurnStarted','{"$":"TurnStarted","turn":1,"attempt":2,"cause":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25,"effect":"UNKNOWN"},"model":""}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',5,1798580961541268825,'ToolCallStarted','{"$":"ToolCallStarted","call_id":"call_14e47744af45c21d5875bf8f","tool_name":"missing","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',6,1798580961564121384,'ToolCallFailed','{"$":"ToolCallFailed","call_id":"call_14e47744af45c21d5875bf8f","tool_name":"missing","error":{"$":"Failure","code":"ToolNotFound","message":"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.","reason":"TOOL_NOT_FOUND","status":"NOT_FOUND","violations":[],"retry_after":null,"effect":"NONE"}}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',7,1798580961581682592,'TurnStarted','{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',8,1798580961581907155,'AssistantDelta','{"$":"AssistantDelta","text":"ToolNotFound"}');
INSERT INTO "toolwire_events" VALUES('run_d17867ae1234a722062532b0',9,1798580961627004536,'RunCompleted','{"$":"RunCompleted","text":"ToolNotFound","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0},"messages":[{"$":"UserMessage","text":"missing","files":[]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"missing","arguments_json":"{\"order\":\"A-7\"}","id":"call_f4364f206195a686ce27d731"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_f4364f206195a686ce27d731","content":"{\"error\":{\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\"}}","is_error":true,"files":[]},{"$":"AssistantMessage","text":"ToolNotFound","tool_calls":[],"provider_state":""}]}');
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
INSERT INTO "toolwire_replicas" VALUES('replica_7884ee265e92068ad4e9921b','shop',1798580960117840495,0.5);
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
INSERT INTO "toolwire_runs" VALUES('run_4439477355ccc75bbb5b715c','shop','acme','ada','clerk','','approval','ed8f13d307f3de9548be27a62b0b8fd145ba2c574a69c8d5bcc5bbc895740a8b','running',1.79858096051070880886e+09,NULL,8,0,1,1,4,2.01385499985917704179e-03,'"look refund"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"look refund","conversation_id":"","request_id":"approval","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_7345e28cc68058425059d4bb','shop','acme','ada','clerk','','half-way','785b1cf15100984137b9737593b9e346d9ceae3cefd61a65877d4fafc4682e98','running',1.79858096072615051275e+09,NULL,9,0,1,1,5,1.08011540000916284043e-02,'"pack+label+charge"',NULL,'{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack+label+charge","conversation_id":"","request_id":"half-way","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_1e93c34d55322cce3a6d9e89','shop','acme','ada','clerk','parcel','files','0a0b822cb48bc27cbb1761a945fea67bc67c82b834bd855744690d519f9528ad','completed',1.79858096084727787974e+09,1.79858096100941395757e+09,7,0,1,1,4,1.6459579999263951322e-03,'"scan"','[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0}]','{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"clerk","input":"scan","conversation_id":"parcel","request_id":"files","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_a449f50517b945fdb4c55172','shop','acme','ada','desk','','secret','2db7a85a5559844e3f480296f0a8d9ebb546c7baa2dbfe674a48a2db445c7523','running',1.79858096109068536761e+09,NULL,4,0,1,1,2,7.34668999939458444714e-04,'"locate unlock"',NULL,'{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"desk","input":"locate unlock","conversation_id":"","request_id":"secret","client_tools":[{"$":"ClientTool","name":"locate","description":"Gives the city.","input_schema_json":""}],"limits":{"$":"Limits","max_turns":7,"max_tool_calls":200,"max_total_tokens":null,"timeout":200.0}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO "toolwire_runs" VALUES('run_d17867ae1234a722062532b0','shop','acme','ada','flaky','','retried','511cbac1ca8b34b8da9dea49ae939f035785b11bd0f1791015ab9d817aa7fbae','completed',1.79858096119699168206e+09,1.79858096162701082227e+09,9,0,1,1,5,2.61793503000035343575e-01,'"missing"','[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0}]','{"$":"Assignment","request":{"$":"RunRequest","agent":"flaky","input":"missing","conversation_id":"","request_id":"retried","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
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
INSERT INTO "toolwire_waits" VALUES('run_4439477355ccc75bbb5b715c','call_30d2ed9adcd66916c98a9505',8,'finance',1,'{"$":"ToolCallWaiting","call_id":"call_30d2ed9adcd66916c98a9505","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T21:49:20.713891+00:00"}}',NULL);
INSERT INTO "toolwire_waits" VALUES('run_a449f50517b945fdb4c55172','call_c16d88acb98259db6a361dd9',4,'',1,'{"$":"ToolCallWaiting","call_id":"call_c16d88acb98259db6a361dd9","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T21:49:21.181103+00:00"}}',NULL);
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
INSERT INTO "workflow_input" VALUES('run_4439477355ccc75bbb5b715c','{"namedArgs":{},"positionalArgs":["run_4439477355ccc75bbb5b715c"]}',1798580960000);
INSERT INTO "workflow_input" VALUES('run_7345e28cc68058425059d4bb','{"namedArgs":{},"positionalArgs":["run_7345e28cc68058425059d4bb"]}',1798580960000);
INSERT INTO "workflow_input" VALUES('run_1e93c34d55322cce3a6d9e89','{"namedArgs":{},"positionalArgs":["run_1e93c34d55322cce3a6d9e89"]}',1798580960000);
INSERT INTO "workflow_input" VALUES('run_a449f50517b945fdb4c55172','{"namedArgs":{},"positionalArgs":["run_a449f50517b945fdb4c55172"]}',1798580961000);
INSERT INTO "workflow_input" VALUES('run_d17867ae1234a722062532b0','{"namedArgs":{},"positionalArgs":["run_d17867ae1234a722062532b0"]}',1798580961000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('run_1e93c34d55322cce3a6d9e89','null',NULL,1798580961000);
INSERT INTO "workflow_output" VALUES('run_d17867ae1234a722062532b0','null',NULL,1798580961000);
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
INSERT INTO "workflow_status" VALUES('run_4439477355ccc75bbb5b715c','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_7884ee265e92068ad4e9921b',1798580960000,1798580960000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'61549914-fc4d-41df-be99-3f9f0f88456f',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','61549914-fc4d-41df-be99-3f9f0f88456f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_7345e28cc68058425059d4bb','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_7884ee265e92068ad4e9921b',1798580960000,1798580960000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'a593ad55-dfec-4375-9ab8-b0513d26a996',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','a593ad55-dfec-4375-9ab8-b0513d26a996',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_1e93c34d55322cce3a6d9e89','SUCCESS','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_7884ee265e92068ad4e9921b',1798580960000,1798580961000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798580961000,'null',NULL,NULL,0,'toolwire','f164c8b3-9af1-42eb-9e6d-1484214a8763',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_a449f50517b945fdb4c55172','PENDING','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_7884ee265e92068ad4e9921b',1798580961000,1798580961000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'dea7f9f2-825a-4dff-870d-e956f1c15310',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'toolwire','dea7f9f2-825a-4dff-870d-e956f1c15310',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run_d17867ae1234a722062532b0','SUCCESS','toolwire.run',NULL,NULL,NULL,NULL,NULL,NULL,'replica_7884ee265e92068ad4e9921b',1798580961000,1798580961000,'shop/1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798580961000,'null',NULL,NULL,0,'toolwire','8db051ed-8911-4288-8594-0ac4bd2d1e36',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX toolwire_runs_conversation ON toolwire_runs (conversation_id);
CREATE INDEX toolwire_runs_owner ON toolwire_runs (app, tenant, subject, created_at);
CREATE UNIQUE INDEX toolwire_runs_request ON toolwire_runs (app, tenant, subject, request_id);
CREATE INDEX toolwire_runs_end ON toolwire_runs (app, ended_at, epoch);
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
