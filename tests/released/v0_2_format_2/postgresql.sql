SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dbos;
CREATE FUNCTION dbos.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text, object_name text DEFAULT NULL::text, object_id text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    IF (object_name IS NULL) != (object_id IS NULL) THEN
        RAISE EXCEPTION 'object_name and object_id must be given together';
    END IF;
    IF object_name = '' OR object_id = '' THEN
        RAISE EXCEPTION 'object_name and object_id cannot be empty strings';
    END IF;
    IF object_name IS NOT NULL AND (class_name IS NOT NULL OR config_name IS NOT NULL) THEN
        RAISE EXCEPTION 'object_name and object_id cannot be combined with class_name or config_name';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "dbos".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "dbos".workflow_input (
        workflow_uuid, inputs
    ) VALUES (
        v_workflow_id, v_serialized_inputs
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION dbos.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "dbos".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "dbos".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dbos.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE dbos.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE dbos.durable_object_state (
    application_name text NOT NULL,
    object_name text NOT NULL,
    object_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE dbos.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE dbos.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE dbos.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE dbos.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text,
    object_name text,
    object_id text,
    queue_partition_key text
);
CREATE TABLE dbos.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text,
    archive_pending boolean,
    result_waiter_ids text[],
    object_name text,
    object_id text
);
CREATE TABLE public.toolwire_attachments (
    run_id text NOT NULL,
    attachments_json text NOT NULL
);
CREATE TABLE public.toolwire_attempts (
    run_id text NOT NULL,
    call_id text NOT NULL,
    attempt integer NOT NULL
);
CREATE TABLE public.toolwire_calls (
    key text NOT NULL,
    app text NOT NULL,
    sent text NOT NULL,
    bound text NOT NULL,
    claim_id text NOT NULL,
    replica_id text NOT NULL,
    created_at double precision NOT NULL,
    due_at double precision NOT NULL,
    outcome_json text
);
CREATE TABLE public.toolwire_conversations (
    app text NOT NULL,
    tenant text NOT NULL,
    subject text NOT NULL,
    conversation_id text NOT NULL,
    active_run_id text,
    updated_at double precision NOT NULL,
    window_json text,
    message_count bigint DEFAULT '0'::bigint NOT NULL,
    text_bytes bigint DEFAULT '0'::bigint NOT NULL,
    reasoning_bytes bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.toolwire_events (
    run_id text NOT NULL,
    sequence bigint NOT NULL,
    time_ns bigint NOT NULL,
    kind text NOT NULL,
    event_json text NOT NULL
);
CREATE TABLE public.toolwire_files (
    app text NOT NULL,
    tenant text NOT NULL,
    subject text NOT NULL,
    conversation_id text NOT NULL,
    "position" bigint NOT NULL,
    number integer NOT NULL,
    size bigint NOT NULL,
    is_refused boolean NOT NULL,
    description_json text NOT NULL,
    file_json text NOT NULL
);
CREATE TABLE public.toolwire_format (
    version integer NOT NULL
);
CREATE TABLE public.toolwire_masked_contexts (
    run_id text NOT NULL,
    context_json text NOT NULL
);
CREATE TABLE public.toolwire_messages (
    app text NOT NULL,
    tenant text NOT NULL,
    subject text NOT NULL,
    conversation_id text NOT NULL,
    "position" bigint NOT NULL,
    starts_exchange boolean NOT NULL,
    text_before bigint NOT NULL,
    size bigint NOT NULL,
    message_json text NOT NULL,
    reasoning_json text
);
CREATE TABLE public.toolwire_probes (
    filler bytea NOT NULL
);
CREATE TABLE public.toolwire_recoveries (
    run_id text NOT NULL,
    tries integer NOT NULL,
    replica_id text NOT NULL
);
CREATE TABLE public.toolwire_replicas (
    replica_id text NOT NULL,
    app text NOT NULL,
    beat bigint NOT NULL,
    lease double precision NOT NULL
);
CREATE TABLE public.toolwire_runs (
    run_id text NOT NULL,
    app text NOT NULL,
    tenant text NOT NULL,
    subject text NOT NULL,
    agent text NOT NULL,
    conversation_id text NOT NULL,
    request_id text,
    request_digest text NOT NULL,
    state text NOT NULL,
    created_at double precision NOT NULL,
    ended_at double precision,
    last_sequence bigint NOT NULL,
    cancel_requested boolean NOT NULL,
    revision integer NOT NULL,
    epoch integer NOT NULL,
    writes integer NOT NULL,
    worked_seconds double precision NOT NULL,
    input_start_json text NOT NULL,
    ending_json text,
    assignment_json text NOT NULL
);
CREATE TABLE public.toolwire_secrets (
    run_id text NOT NULL,
    encrypted text
);
CREATE TABLE public.toolwire_waits (
    run_id text NOT NULL,
    call_id text NOT NULL,
    sequence bigint NOT NULL,
    approval_scope text NOT NULL,
    pending boolean NOT NULL,
    waiting_json text NOT NULL,
    answer_json text
);
INSERT INTO dbos.application_versions VALUES ('171eef05-c62a-4a89-a32f-92bc0f6b80e4', 'shop/1', 1798585405481, 1798585405481, 'toolwire');
INSERT INTO dbos.dbos_migrations VALUES (142);
INSERT INTO dbos.operation_outputs VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"look\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_d61a45d8bc687e1749608df4\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585405951, 1798585405977, 'portable_json', 'toolwire', 1798585405986);
INSERT INTO dbos.operation_outputs VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 2, 'tool', '"[\"{\\\"result\\\":\\\"look A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"', NULL, NULL, 1798585405992, 1798585406011, 'portable_json', 'toolwire', 1798585406013);
INSERT INTO dbos.operation_outputs VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 3, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"refund\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_3bf9fba314059a6180c3cd76\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585406017, 1798585406033, 'portable_json', 'toolwire', 1798585406035);
INSERT INTO dbos.operation_outputs VALUES ('run_6d7701a0a0712344548d323e', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_4fac4a0225823779eef1ccc6\"},{\"$\":\"ToolCall\",\"name\":\"label\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_55d062bb910bada4fc9d45f6\"},{\"$\":\"ToolCall\",\"name\":\"charge\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_e5f8aec74497d0209110045f\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585406106, 1798585406116, 'portable_json', 'toolwire', 1798585406119);
INSERT INTO dbos.operation_outputs VALUES ('run_6d7701a0a0712344548d323e', 2, 'tool', '"[\"{\\\"result\\\":\\\"pack A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"', NULL, NULL, 1798585406124, 1798585406158, 'portable_json', 'toolwire', 1798585406159);
INSERT INTO dbos.operation_outputs VALUES ('run_8989211c73489cfb98f3adde', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"scan\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_7d8e953e6f93c7aef7a31360\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585406349, 1798585406376, 'portable_json', 'toolwire', 1798585406378);
INSERT INTO dbos.operation_outputs VALUES ('run_8989211c73489cfb98f3adde', 2, 'tool', '"[\"{\\\"result\\\":[{\\\"data\\\":\\\"JVBERi0A/g==\\\",\\\"media_type\\\":\\\"application/pdf\\\",\\\"name\\\":\\\"scan.pdf\\\"}]}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"', NULL, NULL, 1798585406384, 1798585406401, 'portable_json', 'toolwire', 1798585406404);
INSERT INTO dbos.operation_outputs VALUES ('run_8989211c73489cfb98f3adde', 3, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"[''[File \\\"scan.pdf\\\": application/pdf, 7 bytes]'']\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585406409, 1798585406432, 'portable_json', 'toolwire', 1798585406436);
INSERT INTO dbos.operation_outputs VALUES ('run_3e48882ac6fd3e3a81b2a865', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"locate\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_d7238a28fae1ea19198553fe\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585406608, 1798585406628, 'portable_json', 'toolwire', 1798585406629);
INSERT INTO dbos.operation_outputs VALUES ('run_3e56c8baa2e16414df982a7c', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"missing\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_2c3b575d9442c654b7b6e85c\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585406760, 1798585407068, 'portable_json', 'toolwire', 1798585407070);
INSERT INTO dbos.operation_outputs VALUES ('run_3e56c8baa2e16414df982a7c', 2, 'tool', '"[{\"$\":\"Failure\",\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\",\"reason\":\"TOOL_NOT_FOUND\",\"status\":\"NOT_FOUND\",\"violations\":[],\"retry_after\":null,\"effect\":\"NONE\"},{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"turns\":0,\"tool_calls\":0,\"estimated_tokens\":0}]"', NULL, NULL, 1798585407074, 1798585407078, 'portable_json', 'toolwire', 1798585407080);
INSERT INTO dbos.operation_outputs VALUES ('run_3e56c8baa2e16414df982a7c', 3, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"ToolNotFound\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0,\"reasoning_tokens\":0,\"cache_write_tokens\":0},\"estimated_tokens\":0}"', NULL, NULL, 1798585407084, 1798585407098, 'portable_json', 'toolwire', 1798585407100);
INSERT INTO dbos.workflow_input VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', '{"namedArgs":{},"positionalArgs":["run_ceb5c4d9fc2d4e6d0f19d39b"]}', 1798585405921);
INSERT INTO dbos.workflow_input VALUES ('run_6d7701a0a0712344548d323e', '{"namedArgs":{},"positionalArgs":["run_6d7701a0a0712344548d323e"]}', 1798585406088);
INSERT INTO dbos.workflow_input VALUES ('run_8989211c73489cfb98f3adde', '{"namedArgs":{},"positionalArgs":["run_8989211c73489cfb98f3adde"]}', 1798585406292);
INSERT INTO dbos.workflow_input VALUES ('run_3e48882ac6fd3e3a81b2a865', '{"namedArgs":{},"positionalArgs":["run_3e48882ac6fd3e3a81b2a865"]}', 1798585406585);
INSERT INTO dbos.workflow_input VALUES ('run_3e56c8baa2e16414df982a7c', '{"namedArgs":{},"positionalArgs":["run_3e56c8baa2e16414df982a7c"]}', 1798585406736);
INSERT INTO dbos.workflow_output VALUES ('run_8989211c73489cfb98f3adde', 'null', NULL, 1798585406508);
INSERT INTO dbos.workflow_output VALUES ('run_3e56c8baa2e16414df982a7c', 'null', NULL, 1798585407121);
INSERT INTO dbos.workflow_status VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 'PENDING', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_365cefd6922a33bf3823a3ca', 1798585405917, 1798585405917, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '6882567c-9691-45a6-ad5d-18af5a883704', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'toolwire', '6882567c-9691-45a6-ad5d-18af5a883704', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_6d7701a0a0712344548d323e', 'PENDING', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_365cefd6922a33bf3823a3ca', 1798585406087, 1798585406087, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '26ef4358-5063-4567-b1a8-f05889a89070', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'toolwire', '26ef4358-5063-4567-b1a8-f05889a89070', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_8989211c73489cfb98f3adde', 'SUCCESS', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_365cefd6922a33bf3823a3ca', 1798585406273, 1798585406508, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798585406508, 'null', NULL, NULL, false, 'toolwire', '26caa9ee-86fc-49b6-917c-f4641f8acfe5', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_3e48882ac6fd3e3a81b2a865', 'PENDING', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_365cefd6922a33bf3823a3ca', 1798585406580, 1798585406580, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '0c48140d-27ef-4b8d-881b-100f3f26c9e0', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'toolwire', '0c48140d-27ef-4b8d-881b-100f3f26c9e0', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_3e56c8baa2e16414df982a7c', 'SUCCESS', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_365cefd6922a33bf3823a3ca', 1798585406732, 1798585407121, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798585407121, 'null', NULL, NULL, false, 'toolwire', '503f282e-1615-4909-aeac-dd39a58236d3', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.toolwire_attachments VALUES ('run_8989211c73489cfb98f3adde', '{"$":"Attachments","context_json":"","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}],"include_inner_events":false}');
INSERT INTO public.toolwire_attachments VALUES ('run_3e48882ac6fd3e3a81b2a865', '{"$":"Attachments","context_json":"","files":[],"include_inner_events":true}');
INSERT INTO public.toolwire_attempts VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 'call_b8e39cde36fdd7817f6ff19b', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_6d7701a0a0712344548d323e', 'call_8931e3ee0cc5a33e0f7a0103', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_6d7701a0a0712344548d323e', 'call_52b79e65babadd25974027cc', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_6d7701a0a0712344548d323e', 'call_1f655e3873e28f82f729bc81', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_8989211c73489cfb98f3adde', 'call_d96d4e77232e57ad639f4584', 1);
INSERT INTO public.toolwire_calls VALUES ('2910d57b2a972f07b9208b4ffb6081c1e8a95bb2dc50d8bf14441e52b95da5c4', 'shop', 'gAAAAABrNDw9dReaAH8Xwbs8Mb7cgQCU_Us60qSccEtb39mFyqwm5vG0E6DLbiewtpGnJ0peIk67MtLbAGF6T4M2qx3sT3dYzVKzTzxzwgwZg8ahAC3vBhTof3KM60_H4tNNMnxpPAsdWJq-8AvVwVtORE0gEogDCPI3UFz89F3GONkAImAc45M=', 'gAAAAABrNDw9Lebri-P2pyYTghRm-ViumEAuxppIJ8l9gLvHcn_ulzi8So1cRKI2kAKa0eF9pccxA9xYw6YoIMLRVxnIr_pLKkhPs_ZM5MqU4f-Izf-L2uHyTRmrsqL5C42t9MWoikShR-9OkmSXdgODSXoqf_UQlV9k68QobrLag4NVIi7SOlk=', 'claim_fab471398e9ac32912e2e6a8', 'replica_365cefd6922a33bf3823a3ca', 1798585405.659847, 1798585466.159847, '"{\"result\":\"Paid 12.50.\"}"');
INSERT INTO public.toolwire_calls VALUES ('c0ff724a191a1354d9ce82674161a3ee7c96ca436b74d2137ae1ef9f06554878', 'shop', 'gAAAAABrNDw9xrea1XZdlRXTFQmuPxZ-VNx4eg9nGJa_ch97Qg0CppUoNNo-6Z2Zed7wzIqehpoYXwwGgJ7FRAVOwV6T_jeE1-7eqQE8WxzGwoO1RwqNbgRYVSu42ZDFlYEnRjFvw5Rr0zCgqV6g_mOXVeKcI4g0hhVsHyIk32v10c1QspSqMOo=', 'gAAAAABrNDw9U3dYjbZRNSbTVCr3PSXtLW6pS499CCvgvVjA8J5XLZkSWofS2Q1xqN1xLNb-yfVGlkshOnkTe8IvzbhXnyg3sb6EjAEpNDBihktCTcx1b4KRQqTm71KMKB03Pw5jM3uMs6VDMwRR7JHayAUxwkSN8UEhM2DtjVePoUQGpzcnIHE=', 'claim_25a17090bc61069dc22e2a97', 'replica_365cefd6922a33bf3823a3ca', 1798585405.876099, 1798585466.376099, '{"$":"Failure","code":"ToolExecutionFailed","message":"The account has too little.","reason":"NO_FUNDS","status":"FAILED_PRECONDITION","violations":[],"retry_after":null,"effect":"FAILED"}');
INSERT INTO public.toolwire_conversations VALUES ('shop', 'acme', 'ada', 'parcel', NULL, 1798585406.4635556, '{"$":"Window","start":0,"cut_to":0,"first_file":[0,0],"with_reasoning":true,"with_refused_files":false}', 4, 348, 9);
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 1, 1798585405895486130, 'RunStarted', '{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 2, 1798585405963880113, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 3, 1798585405992152020, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_b8e39cde36fdd7817f6ff19b","tool_name":"look","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 4, 1798585406010316072, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_b8e39cde36fdd7817f6ff19b","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 5, 1798585406017642717, 'ToolCallCompleted', '{"$":"ToolCallCompleted","call_id":"call_b8e39cde36fdd7817f6ff19b","tool_name":"look","output_json":"{\"result\":\"look A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 6, 1798585406022396550, 'TurnStarted', '{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 7, 1798585406041270164, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_bd674e7eef504b291d22d386","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 8, 1798585406047693581, 'ToolCallWaiting', '{"$":"ToolCallWaiting","call_id":"call_bd674e7eef504b291d22d386","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T23:03:26.047649+00:00"}}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 1, 1798585406073499495, 'RunStarted', '{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 2, 1798585406109865464, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 3, 1798585406124784639, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_52b79e65babadd25974027cc","tool_name":"pack","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 4, 1798585406125444426, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_8931e3ee0cc5a33e0f7a0103","tool_name":"label","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 5, 1798585406127554362, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_1f655e3873e28f82f729bc81","tool_name":"charge","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 6, 1798585406141734341, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_8931e3ee0cc5a33e0f7a0103","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 7, 1798585406156498055, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_52b79e65babadd25974027cc","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 8, 1798585406164732886, 'ToolCallCompleted', '{"$":"ToolCallCompleted","call_id":"call_52b79e65babadd25974027cc","tool_name":"pack","output_json":"{\"result\":\"pack A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_6d7701a0a0712344548d323e', 9, 1798585406168019085, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_1f655e3873e28f82f729bc81","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_8989211c73489cfb98f3adde', 1, 1798585406231770894, 'RunStarted', '{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO public.toolwire_events VALUES ('run_8989211c73489cfb98f3adde', 2, 1798585406360238442, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_8989211c73489cfb98f3adde', 3, 1798585406384449713, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_d96d4e77232e57ad639f4584","tool_name":"scan","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_8989211c73489cfb98f3adde', 4, 1798585406408893830, 'ToolCallCompleted', '{"$":"ToolCallCompleted","call_id":"call_d96d4e77232e57ad639f4584","tool_name":"scan","output_json":"{\"result\":[{\"data\":\"JVBERi0A/g==\",\"media_type\":\"application/pdf\",\"name\":\"scan.pdf\"}]}"}');
INSERT INTO public.toolwire_events VALUES ('run_8989211c73489cfb98f3adde', 5, 1798585406414003911, 'TurnStarted', '{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_8989211c73489cfb98f3adde', 6, 1798585406414165891, 'AssistantDelta', '{"$":"AssistantDelta","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']"}');
INSERT INTO public.toolwire_events VALUES ('run_8989211c73489cfb98f3adde', 7, 1798585406456272205, 'RunCompleted', '{"$":"RunCompleted","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0},"messages":[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_7d8e953e6f93c7aef7a31360"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_7d8e953e6f93c7aef7a31360","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]}');
INSERT INTO public.toolwire_events VALUES ('run_3e48882ac6fd3e3a81b2a865', 1, 1798585406551193541, 'RunStarted', '{"$":"RunStarted","agent":"desk","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO public.toolwire_events VALUES ('run_3e48882ac6fd3e3a81b2a865', 2, 1798585406615978987, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_3e48882ac6fd3e3a81b2a865', 3, 1798585406635806794, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_dd7c68a2e90ffd2ff68446b8","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_3e48882ac6fd3e3a81b2a865', 4, 1798585406654023323, 'ToolCallWaiting', '{"$":"ToolCallWaiting","call_id":"call_dd7c68a2e90ffd2ff68446b8","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T23:03:26.653989+00:00"}}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 1, 1798585406719213519, 'RunStarted', '{"$":"RunStarted","agent":"flaky","trace_id":"0af7651916cd43dd8448eb211c80319c","omitted_messages":0}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 2, 1798585406762373886, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 3, 1798585406762578409, 'AttemptFailed', '{"$":"AttemptFailed","turn":1,"error":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25,"effect":"UNKNOWN"},"retry_delay":{"$":"Duration","value":0.291051}}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 4, 1798585407054312687, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":2,"cause":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25,"effect":"UNKNOWN"},"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 5, 1798585407074633004, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_17b5bae8ea72cc79d6928beb","tool_name":"missing","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 6, 1798585407084693269, 'ToolCallFailed', '{"$":"ToolCallFailed","call_id":"call_17b5bae8ea72cc79d6928beb","tool_name":"missing","error":{"$":"Failure","code":"ToolNotFound","message":"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.","reason":"TOOL_NOT_FOUND","status":"NOT_FOUND","violations":[],"retry_after":null,"effect":"NONE"}}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 7, 1798585407087743138, 'TurnStarted', '{"$":"TurnStarted","turn":2,"attempt":1,"cause":null,"model":""}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 8, 1798585407087890256, 'AssistantDelta', '{"$":"AssistantDelta","text":"ToolNotFound"}');
INSERT INTO public.toolwire_events VALUES ('run_3e56c8baa2e16414df982a7c', 9, 1798585407109913635, 'RunCompleted', '{"$":"RunCompleted","text":"ToolNotFound","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0},"messages":[{"$":"UserMessage","text":"missing","files":[]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"missing","arguments_json":"{\"order\":\"A-7\"}","id":"call_2c3b575d9442c654b7b6e85c"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_2c3b575d9442c654b7b6e85c","content":"{\"error\":{\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\"}}","is_error":true,"files":[]},{"$":"AssistantMessage","text":"ToolNotFound","tool_calls":[],"provider_state":""}]}');
INSERT INTO public.toolwire_files VALUES ('shop', 'acme', 'ada', 'parcel', 0, 0, 61, false, '"[File \"parcel.png\": image/png, 10 bytes]"', '{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"}');
INSERT INTO public.toolwire_files VALUES ('shop', 'acme', 'ada', 'parcel', 0, 1, 61, false, '"[File \"note.txt\": text/plain, 11 bytes]"', '{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}');
INSERT INTO public.toolwire_files VALUES ('shop', 'acme', 'ada', 'parcel', 2, 0, 62, false, '"[File \"scan.pdf\": application/pdf, 7 bytes]"', '{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}');
INSERT INTO public.toolwire_format VALUES (2);
INSERT INTO public.toolwire_masked_contexts VALUES ('run_3e48882ac6fd3e3a81b2a865', '"{\"customer\":\"Zo\u00eb\",\"token\":\"**********\"}"');
INSERT INTO public.toolwire_messages VALUES ('shop', 'acme', 'ada', 'parcel', 0, true, 0, 158, '{"$":"UserMessage","text":"scan","files":[]}', NULL);
INSERT INTO public.toolwire_messages VALUES ('shop', 'acme', 'ada', 'parcel', 1, false, 36, 121, '{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_7d8e953e6f93c7aef7a31360"}],"provider_state":""}', '"reasoning"');
INSERT INTO public.toolwire_messages VALUES ('shop', 'acme', 'ada', 'parcel', 2, false, 148, 183, '{"$":"ToolResult","tool_call_id":"call_7d8e953e6f93c7aef7a31360","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[]}', NULL);
INSERT INTO public.toolwire_messages VALUES ('shop', 'acme', 'ada', 'parcel', 3, false, 269, 79, '{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}', NULL);
INSERT INTO public.toolwire_replicas VALUES ('replica_365cefd6922a33bf3823a3ca', 'shop', 1798585404842986589, 0.5);
INSERT INTO public.toolwire_runs VALUES ('run_3e48882ac6fd3e3a81b2a865', 'shop', 'acme', 'ada', 'desk', '', 'secret', 'gAAAAABrNDw-PUEaxlXKO1jcAio0NN1FNuui5Fjbs-R4OzHQwQrHe3AhfNI9FDg7lsnzGjxqw-GiiQppxnPJ7QtjzhuWGzHWO5EO2U41psd0iC_LWd0YpVpOlDPuPQg14I-A7thvEDVlFTda1xVvxyAux-Ukj4JeHJWdTFcMu7iNe1Kx8WFxFnY=', 'running', 1798585406.5379515, NULL, 4, false, 1, 1, 2, 0.00053731699972559, '"locate unlock"', NULL, '{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"desk","input":"locate unlock","conversation_id":"","request_id":"secret","client_tools":[{"$":"ClientTool","name":"locate","description":"Gives the city.","input_schema_json":""}],"limits":{"$":"Limits","max_turns":7,"max_tool_calls":200,"max_total_tokens":null,"timeout":200.0}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_6d7701a0a0712344548d323e', 'shop', 'acme', 'ada', 'clerk', '', 'half-way', '785b1cf15100984137b9737593b9e346d9ceae3cefd61a65877d4fafc4682e98', 'running', 1798585406.0723357, NULL, 9, false, 1, 1, 5, 0.02649870999994164, '"pack+label+charge"', NULL, '{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack+label+charge","conversation_id":"","request_id":"half-way","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 'shop', 'acme', 'ada', 'clerk', '', 'approval', 'ed8f13d307f3de9548be27a62b0b8fd145ba2c574a69c8d5bcc5bbc895740a8b', 'running', 1798585405.8905213, NULL, 8, false, 1, 1, 4, 0.004299109999919892, '"look refund"', NULL, '{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"look refund","conversation_id":"","request_id":"approval","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_8989211c73489cfb98f3adde', 'shop', 'acme', 'ada', 'clerk', 'parcel', 'files', '0a0b822cb48bc27cbb1761a945fea67bc67c82b834bd855744690d519f9528ad', 'completed', 1798585406.2173736, 1798585406.4562855, 7, false, 1, 1, 4, 0.001637435999327863, '"scan"', '[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0}]', '{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"clerk","input":"scan","conversation_id":"parcel","request_id":"files","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_3e56c8baa2e16414df982a7c', 'shop', 'acme', 'ada', 'flaky', '', 'retried', '511cbac1ca8b34b8da9dea49ae939f035785b11bd0f1791015ab9d817aa7fbae', 'completed', 1798585406.7176337, 1798585407.1099224, 9, false, 1, 1, 4, 0.2933505930004685, '"missing"', '[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0,"reasoning_tokens":0,"cache_write_tokens":0}]', '{"$":"Assignment","request":{"$":"RunRequest","agent":"flaky","input":"missing","conversation_id":"","request_id":"retried","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_secrets VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 'gAAAAABrNDw99_wbWvciwOQ3U2pXzLXpmik2G5QOWrAv28vIcwP7XsBaXfSaZbOKgJlTcxLcSgYJIycWUjNF78zj5cBS7F3e8zTkNhyS7qIwihVeGQAjepg2FHexJhGFVGtTAsnSeyjIiKUGzsV-Y0SYeNEjSok3_YntWhvPZystgGmnMC_mUhE5Y44IRVGHc0nmrVpSmbdMR8V_TTxOxEw0j-jnPf259JYXoHygVwEFJYE4zJKPTNq8Gin4D3Rjye6L_1DENUzA');
INSERT INTO public.toolwire_secrets VALUES ('run_6d7701a0a0712344548d323e', 'gAAAAABrNDw-8ZCJfVdowrbSQdF1tJJ76AGU4nEFHfZYzmY7Az3L-qRSpQ7eatrjID7SPKhyNOOOzYwQelX0RJtOKdfXjAEkhzKl0x6-AC0hVb1Ifengol2bNoCuNALf77lisfeXgSzaxE8N9c37LNxVGU3hqZhq0_4fEtrphhE-Lj6s-xBQz-xFtMgtQwx3YO_eTnoDGxVrrDB3ZSJX2zHNsHPxMyzlMugSwWhKKSEPBkZhf6y8xV7p-2L6dTxxM5nDUlMq1hUC');
INSERT INTO public.toolwire_secrets VALUES ('run_3e48882ac6fd3e3a81b2a865', 'gAAAAABrNDw-E2yMV5A0ZEgy4sDZEESx6e9WHn732JLQDSXf3woZPjqCL7rRA1i1jCh_0Orpuk2jQF7VsP0PYbHnLWhtQDumCi1_w9a6-mETTqUFr4gtaJtd-EfTKmZhH2cKESt25O6XnOKX0y3rM9bpyaXi7Ubnvsi1BBzj_0UIwzo9NQdh2l7E4soPARqLr7TfgVu58NTb7ba1fCmHMegMTDm1-h42DH18GHnBGuQ5trZm1MKWSe7dO1xYE_laRKZG65BBJRUo4rYjmzxuXY68mkLnOvrp7SHz5i0LObyzJ7kU4DpZs_HYDBFNX_LNhqsmu_T7Xqa8t38hVz11cN3sxWQIok0MAMzU5QSPYx2lYMQv5DHE_LBgHHMJHs9my_NCSeJxPa6VYrcI2SEb0wd-VLIujQJgI3CY7M4fkp2FPeWBMWyg83Me-Q-XELUHiWk5mLQZT3R641L5MKx69sG9CufJf8a0bh7Y1o20yeia_0W3xS8WvVOihcdxXleGd5Ig2X00ElXFSMuLv860MoPRHwJrc6Jcq5lAyR9hSsQjOARBk1U12ZztymiBRvM0IFIPDARfaJfwNOOAU0rhNY-o-g8CFjj6rwsPboUiHyPPPBFIcuf8zSIvFHuvVz1psHZG7GkqrP19u12cOAhZmF-Ql_IIVkGbHucX2vXFwL2pIGxTV2f1UjemYdUELGJC_KQdFpnW5Q_Kb6V7a0EQQnocxE_SnZkMzFD_3hFd3n9PcdiHB9fa5ZUwuIiiRGXZ0o6qy4GSZ9Av');
INSERT INTO public.toolwire_waits VALUES ('run_ceb5c4d9fc2d4e6d0f19d39b', 'call_bd674e7eef504b291d22d386', 8, 'finance', true, '{"$":"ToolCallWaiting","call_id":"call_bd674e7eef504b291d22d386","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T23:03:26.047649+00:00"}}', NULL);
INSERT INTO public.toolwire_waits VALUES ('run_3e48882ac6fd3e3a81b2a865', 'call_dd7c68a2e90ffd2ff68446b8', 4, '', true, '{"$":"ToolCallWaiting","call_id":"call_dd7c68a2e90ffd2ff68446b8","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T23:03:26.653989+00:00"}}', NULL);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY dbos.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY dbos.durable_object_state
    ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY dbos.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY dbos.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY dbos.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY dbos.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY dbos.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.toolwire_attachments
    ADD CONSTRAINT toolwire_attachments_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.toolwire_attempts
    ADD CONSTRAINT toolwire_attempts_pkey PRIMARY KEY (run_id, call_id, attempt);
ALTER TABLE ONLY public.toolwire_calls
    ADD CONSTRAINT toolwire_calls_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.toolwire_conversations
    ADD CONSTRAINT toolwire_conversations_pkey PRIMARY KEY (app, tenant, subject, conversation_id);
ALTER TABLE ONLY public.toolwire_events
    ADD CONSTRAINT toolwire_events_pkey PRIMARY KEY (run_id, sequence);
ALTER TABLE ONLY public.toolwire_files
    ADD CONSTRAINT toolwire_files_pkey PRIMARY KEY (app, tenant, subject, conversation_id, "position", number);
ALTER TABLE ONLY public.toolwire_masked_contexts
    ADD CONSTRAINT toolwire_masked_contexts_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.toolwire_messages
    ADD CONSTRAINT toolwire_messages_pkey PRIMARY KEY (app, tenant, subject, conversation_id, "position");
ALTER TABLE ONLY public.toolwire_recoveries
    ADD CONSTRAINT toolwire_recoveries_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.toolwire_replicas
    ADD CONSTRAINT toolwire_replicas_pkey PRIMARY KEY (replica_id);
ALTER TABLE ONLY public.toolwire_runs
    ADD CONSTRAINT toolwire_runs_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.toolwire_secrets
    ADD CONSTRAINT toolwire_secrets_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.toolwire_waits
    ADD CONSTRAINT toolwire_waits_pkey PRIMARY KEY (run_id, call_id);
CREATE INDEX idx_application_versions_owner_timestamp ON dbos.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON dbos.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON dbos.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON dbos.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON dbos.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON dbos.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON dbos.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON dbos.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON dbos.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON dbos.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON dbos.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON dbos.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON dbos.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON dbos.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON dbos.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON dbos.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON dbos.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON dbos.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON dbos.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON dbos.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON dbos.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON dbos.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON dbos.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON dbos.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON dbos.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON dbos.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON dbos.workflow_status USING btree (created_at);
CREATE INDEX toolwire_calls_age ON public.toolwire_calls USING btree (app, created_at);
CREATE INDEX toolwire_conversations_age ON public.toolwire_conversations USING btree (app, updated_at);
CREATE INDEX toolwire_runs_conversation ON public.toolwire_runs USING btree (conversation_id);
CREATE INDEX toolwire_runs_end ON public.toolwire_runs USING btree (app, ended_at, epoch);
CREATE INDEX toolwire_runs_owner ON public.toolwire_runs USING btree (app, tenant, subject, created_at);
CREATE UNIQUE INDEX toolwire_runs_request ON public.toolwire_runs USING btree (app, tenant, subject, request_id);
CREATE INDEX toolwire_waits_scope ON public.toolwire_waits USING btree (approval_scope, pending);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_attachments
    ADD CONSTRAINT toolwire_attachments_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_attempts
    ADD CONSTRAINT toolwire_attempts_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_events
    ADD CONSTRAINT toolwire_events_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_files
    ADD CONSTRAINT toolwire_files_app_tenant_subject_conversation_id_fkey FOREIGN KEY (app, tenant, subject, conversation_id) REFERENCES public.toolwire_conversations(app, tenant, subject, conversation_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_masked_contexts
    ADD CONSTRAINT toolwire_masked_contexts_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_messages
    ADD CONSTRAINT toolwire_messages_app_tenant_subject_conversation_id_fkey FOREIGN KEY (app, tenant, subject, conversation_id) REFERENCES public.toolwire_conversations(app, tenant, subject, conversation_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_recoveries
    ADD CONSTRAINT toolwire_recoveries_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_secrets
    ADD CONSTRAINT toolwire_secrets_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_waits
    ADD CONSTRAINT toolwire_waits_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
