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
    turns_json text NOT NULL
);
CREATE TABLE public.toolwire_events (
    run_id text NOT NULL,
    sequence bigint NOT NULL,
    time_ns bigint NOT NULL,
    kind text NOT NULL,
    event_json text NOT NULL
);
CREATE TABLE public.toolwire_format (
    version integer NOT NULL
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
    fingerprint text NOT NULL,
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
CREATE TABLE public.toolwire_waits (
    run_id text NOT NULL,
    call_id text NOT NULL,
    sequence bigint NOT NULL,
    approval_scope text NOT NULL,
    pending boolean NOT NULL,
    waiting_json text NOT NULL,
    answer_json text
);
INSERT INTO dbos.application_versions VALUES ('e3112feb-51b4-4644-b884-d1974c3a424d', 'shop/1', 1798580203984, 1798580203984, 'toolwire');
INSERT INTO dbos.dbos_migrations VALUES (142);
INSERT INTO dbos.operation_outputs VALUES ('run_f025100cd274c60c99ecfd57', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"look\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_4de2f5ac78b0278409824f90\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580204247, 1798580204272, 'portable_json', 'toolwire', 1798580204281);
INSERT INTO dbos.operation_outputs VALUES ('run_f025100cd274c60c99ecfd57', 2, 'tool', '"[\"{\\\"result\\\":\\\"look A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"', NULL, NULL, 1798580204288, 1798580204315, 'portable_json', 'toolwire', 1798580204317);
INSERT INTO dbos.operation_outputs VALUES ('run_f025100cd274c60c99ecfd57', 3, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"refund\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_bf8da177eb51a121a5ed24ec\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580204328, 1798580204347, 'portable_json', 'toolwire', 1798580204349);
INSERT INTO dbos.operation_outputs VALUES ('run_f36c3047bdbb44fbcc3baffb', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"pack\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_b8749f4c3d339156e3362b26\"},{\"$\":\"ToolCall\",\"name\":\"label\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_2a5de45ff30fbda485ffe2c8\"},{\"$\":\"ToolCall\",\"name\":\"charge\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_94e11820c67c44a737a59d3a\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580204422, 1798580204445, 'portable_json', 'toolwire', 1798580204448);
INSERT INTO dbos.operation_outputs VALUES ('run_f36c3047bdbb44fbcc3baffb', 2, 'tool', '"[\"{\\\"result\\\":\\\"pack A-7\\\"}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"', NULL, NULL, 1798580204452, 1798580204472, 'portable_json', 'toolwire', 1798580204477);
INSERT INTO dbos.operation_outputs VALUES ('run_452533be6a835daa08e15b29', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"scan\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_537634445274de728a5617a2\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580204637, 1798580204669, 'portable_json', 'toolwire', 1798580204671);
INSERT INTO dbos.operation_outputs VALUES ('run_452533be6a835daa08e15b29', 2, 'tool', '"[\"{\\\"result\\\":[{\\\"data\\\":\\\"JVBERi0A/g==\\\",\\\"media_type\\\":\\\"application/pdf\\\",\\\"name\\\":\\\"scan.pdf\\\"}]}\",{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"', NULL, NULL, 1798580204679, 1798580204733, 'portable_json', 'toolwire', 1798580204735);
INSERT INTO dbos.operation_outputs VALUES ('run_452533be6a835daa08e15b29', 3, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"[''[File \\\"scan.pdf\\\": application/pdf, 7 bytes]'']\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580204741, 1798580204763, 'portable_json', 'toolwire', 1798580204765);
INSERT INTO dbos.operation_outputs VALUES ('run_4377da373d034e0cefe62a6c', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"locate\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_4ca2d79c81ce8a724675cff0\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580204843, 1798580204860, 'portable_json', 'toolwire', 1798580204862);
INSERT INTO dbos.operation_outputs VALUES ('run_0c44da284f20aaece510c362', 1, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"\",\"tool_calls\":[{\"$\":\"ToolCall\",\"name\":\"missing\",\"arguments_json\":\"{\\\"order\\\":\\\"A-7\\\"}\",\"id\":\"call_db7d53a6e35ad936c6d78011\"}],\"provider_state\":\"reasoning\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580204938, 1798580205223, 'portable_json', 'toolwire', 1798580205231);
INSERT INTO dbos.operation_outputs VALUES ('run_0c44da284f20aaece510c362', 2, 'tool', '"[{\"$\":\"Failure\",\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\",\"reason\":\"TOOL_NOT_FOUND\",\"status\":\"NOT_FOUND\",\"violations\":[],\"retry_after\":null},{\"$\":\"Spending\",\"usage\":{\"$\":\"Usage\",\"input_tokens\":0,\"output_tokens\":0,\"cached_input_tokens\":0},\"turns\":0,\"tool_calls\":0}]"', NULL, NULL, 1798580205234, 1798580205238, 'portable_json', 'toolwire', 1798580205240);
INSERT INTO dbos.operation_outputs VALUES ('run_0c44da284f20aaece510c362', 3, 'model', '"{\"$\":\"ModelTurn\",\"outcome\":{\"$\":\"AssistantMessage\",\"text\":\"ToolNotFound\",\"tool_calls\":[],\"provider_state\":\"\"},\"usage\":{\"$\":\"Usage\",\"input_tokens\":10,\"output_tokens\":1,\"cached_input_tokens\":0}}"', NULL, NULL, 1798580205244, 1798580205259, 'portable_json', 'toolwire', 1798580205260);
INSERT INTO dbos.workflow_input VALUES ('run_f025100cd274c60c99ecfd57', '{"namedArgs":{},"positionalArgs":["run_f025100cd274c60c99ecfd57"]}', 1798580204227);
INSERT INTO dbos.workflow_input VALUES ('run_f36c3047bdbb44fbcc3baffb', '{"namedArgs":{},"positionalArgs":["run_f36c3047bdbb44fbcc3baffb"]}', 1798580204416);
INSERT INTO dbos.workflow_input VALUES ('run_452533be6a835daa08e15b29', '{"namedArgs":{},"positionalArgs":["run_452533be6a835daa08e15b29"]}', 1798580204597);
INSERT INTO dbos.workflow_input VALUES ('run_4377da373d034e0cefe62a6c', '{"namedArgs":{},"positionalArgs":["run_4377da373d034e0cefe62a6c"]}', 1798580204827);
INSERT INTO dbos.workflow_input VALUES ('run_0c44da284f20aaece510c362', '{"namedArgs":{},"positionalArgs":["run_0c44da284f20aaece510c362"]}', 1798580204921);
INSERT INTO dbos.workflow_output VALUES ('run_452533be6a835daa08e15b29', 'null', NULL, 1798580204797);
INSERT INTO dbos.workflow_output VALUES ('run_0c44da284f20aaece510c362', 'null', NULL, 1798580205276);
INSERT INTO dbos.workflow_status VALUES ('run_f025100cd274c60c99ecfd57', 'PENDING', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_36b0a9fdb43bcea4e7abe174', 1798580204222, 1798580204222, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'cb5b7b19-70b8-492a-ab63-fe5ca2af8fce', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'toolwire', 'cb5b7b19-70b8-492a-ab63-fe5ca2af8fce', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_f36c3047bdbb44fbcc3baffb', 'PENDING', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_36b0a9fdb43bcea4e7abe174', 1798580204413, 1798580204413, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '60dcfed4-23d1-4935-9313-47454607801a', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'toolwire', '60dcfed4-23d1-4935-9313-47454607801a', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_452533be6a835daa08e15b29', 'SUCCESS', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_36b0a9fdb43bcea4e7abe174', 1798580204596, 1798580204797, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798580204797, 'null', NULL, NULL, false, 'toolwire', '1c03d7f7-65de-493f-a650-174e810cd664', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_4377da373d034e0cefe62a6c', 'PENDING', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_36b0a9fdb43bcea4e7abe174', 1798580204825, 1798580204825, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'f6a4db07-48f7-4b1d-ad2a-8206df0a7cca', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'toolwire', 'f6a4db07-48f7-4b1d-ad2a-8206df0a7cca', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('run_0c44da284f20aaece510c362', 'SUCCESS', 'toolwire.run', NULL, NULL, NULL, NULL, NULL, NULL, 'replica_36b0a9fdb43bcea4e7abe174', 1798580204920, 1798580205276, 'shop/1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798580205276, 'null', NULL, NULL, false, 'toolwire', '5c6448b4-0539-49a1-88ad-5a200a681081', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.toolwire_attachments VALUES ('run_452533be6a835daa08e15b29', '{"$":"Attachments","context_json":"","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]}');
INSERT INTO public.toolwire_attachments VALUES ('run_4377da373d034e0cefe62a6c', '{"$":"Attachments","context_json":"{\"customer\":\"Zo\u00eb\",\"token\":\"open-sesame\"}","files":[],"include_inner_events":true}');
INSERT INTO public.toolwire_attempts VALUES ('run_f025100cd274c60c99ecfd57', 'call_75fed1bd78db5d34e04ddfc2', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_f36c3047bdbb44fbcc3baffb', 'call_e310969348a545cb1181e8f6', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_f36c3047bdbb44fbcc3baffb', 'call_fdbf5acb0793cc6db1ca4f58', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_f36c3047bdbb44fbcc3baffb', 'call_4af3821b4a3b7ce32955991b', 1);
INSERT INTO public.toolwire_attempts VALUES ('run_452533be6a835daa08e15b29', 'call_232f6c3e11d384ca64759a06', 1);
INSERT INTO public.toolwire_calls VALUES ('2910d57b2a972f07b9208b4ffb6081c1e8a95bb2dc50d8bf14441e52b95da5c4', 'shop', '2a8518b8d741d6243585797c9f09bbee18fb4f02fe6e45718c669d79e3e5e2cc', '0e4bb237115feece0ed0e6b2107e43e4dbe638004b7862ee92b9e8327879aa28', 'claim_1e2cb6ec823c941aa9a9816a', 'replica_36b0a9fdb43bcea4e7abe174', 1798580204.12479, 1798580264.62479, '"{\"result\":\"Paid 12.50.\"}"');
INSERT INTO public.toolwire_calls VALUES ('c0ff724a191a1354d9ce82674161a3ee7c96ca436b74d2137ae1ef9f06554878', 'shop', '75e0fd41d8b68eacc7d9f5d1b87739c9fe6c8494f36249c689ea207b7dc361f3', '93397bd440b995e14cec5f53601c204934866df5698fd25fda891c48e53a691a', 'claim_7dd7536f95dcaf7241f3d026', 'replica_36b0a9fdb43bcea4e7abe174', 1798580204.1707528, 1798580264.6707528, '{"$":"Failure","code":"ToolExecutionFailed","message":"The account has too little.","reason":"NO_FUNDS","status":"FAILED_PRECONDITION","violations":[],"retry_after":null,"effect":"FAILED"}');
INSERT INTO public.toolwire_conversations VALUES ('shop', 'acme', 'ada', 'parcel', NULL, 1798580204.779773, '[[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_537634445274de728a5617a2"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_537634445274de728a5617a2","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]]');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 1, 1798580204191106799, 'RunStarted', '{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 2, 1798580204257343475, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 3, 1798580204288650599, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_75fed1bd78db5d34e04ddfc2","tool_name":"look","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 4, 1798580204314512717, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_75fed1bd78db5d34e04ddfc2","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 5, 1798580204326137069, 'ToolCallCompleted', '{"$":"ToolCallCompleted","call_id":"call_75fed1bd78db5d34e04ddfc2","tool_name":"look","output_json":"{\"result\":\"look A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 6, 1798580204333419409, 'TurnStarted', '{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 7, 1798580204354859675, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_55a784325f092ab2eb8191a5","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_f025100cd274c60c99ecfd57', 8, 1798580204357671901, 'ToolCallWaiting', '{"$":"ToolCallWaiting","call_id":"call_55a784325f092ab2eb8191a5","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T21:36:44.357633+00:00"}}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 1, 1798580204399205407, 'RunStarted', '{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 2, 1798580204426206793, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 3, 1798580204452314914, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_e310969348a545cb1181e8f6","tool_name":"pack","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 4, 1798580204452672504, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_fdbf5acb0793cc6db1ca4f58","tool_name":"label","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 5, 1798580204452782117, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_4af3821b4a3b7ce32955991b","tool_name":"charge","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 6, 1798580204471746935, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_e310969348a545cb1181e8f6","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 7, 1798580204480851745, 'ToolCallCompleted', '{"$":"ToolCallCompleted","call_id":"call_e310969348a545cb1181e8f6","tool_name":"pack","output_json":"{\"result\":\"pack A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 8, 1798580204483741706, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_fdbf5acb0793cc6db1ca4f58","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_f36c3047bdbb44fbcc3baffb', 9, 1798580204497579473, 'ToolCallProgress', '{"$":"ToolCallProgress","call_id":"call_4af3821b4a3b7ce32955991b","message":"Working.","fraction":0.5}');
INSERT INTO public.toolwire_events VALUES ('run_452533be6a835daa08e15b29', 1, 1798580204559050068, 'RunStarted', '{"$":"RunStarted","agent":"clerk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO public.toolwire_events VALUES ('run_452533be6a835daa08e15b29', 2, 1798580204648378633, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_452533be6a835daa08e15b29', 3, 1798580204678886638, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_232f6c3e11d384ca64759a06","tool_name":"scan","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_452533be6a835daa08e15b29', 4, 1798580204740369526, 'ToolCallCompleted', '{"$":"ToolCallCompleted","call_id":"call_232f6c3e11d384ca64759a06","tool_name":"scan","output_json":"{\"result\":[{\"data\":\"JVBERi0A/g==\",\"media_type\":\"application/pdf\",\"name\":\"scan.pdf\"}]}"}');
INSERT INTO public.toolwire_events VALUES ('run_452533be6a835daa08e15b29', 5, 1798580204743403030, 'TurnStarted', '{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_452533be6a835daa08e15b29', 6, 1798580204743523299, 'AssistantDelta', '{"$":"AssistantDelta","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']"}');
INSERT INTO public.toolwire_events VALUES ('run_452533be6a835daa08e15b29', 7, 1798580204775725319, 'RunCompleted', '{"$":"RunCompleted","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0},"messages":[{"$":"UserMessage","text":"scan","files":[{"$":"File","data":"iVBORw0KGgoA/w==","media_type":"image/png","name":"parcel.png"},{"$":"File","data":"R3LDtsOfZTogMwo=","media_type":"text/plain","name":"note.txt"}]},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"scan","arguments_json":"{\"order\":\"A-7\"}","id":"call_537634445274de728a5617a2"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_537634445274de728a5617a2","content":"{\"result\":[\"[File \\\"scan.pdf\\\": application/pdf, 7 bytes]\"]}","is_error":false,"files":[{"$":"File","data":"JVBERi0A/g==","media_type":"application/pdf","name":"scan.pdf"}]},{"$":"AssistantMessage","text":"[''[File \"scan.pdf\": application/pdf, 7 bytes]'']","tool_calls":[],"provider_state":""}]}');
INSERT INTO public.toolwire_events VALUES ('run_4377da373d034e0cefe62a6c', 1, 1798580204809430777, 'RunStarted', '{"$":"RunStarted","agent":"desk","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO public.toolwire_events VALUES ('run_4377da373d034e0cefe62a6c', 2, 1798580204846958779, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_4377da373d034e0cefe62a6c', 3, 1798580204866331011, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_709e54e19fd9e6c6a9f4339f","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_4377da373d034e0cefe62a6c', 4, 1798580204871895164, 'ToolCallWaiting', '{"$":"ToolCallWaiting","call_id":"call_709e54e19fd9e6c6a9f4339f","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T21:36:44.871864+00:00"}}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 1, 1798580204902095730, 'RunStarted', '{"$":"RunStarted","agent":"flaky","trace_id":"0af7651916cd43dd8448eb211c80319c"}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 2, 1798580204946413135, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 3, 1798580204947006304, 'AttemptFailed', '{"$":"AssistantDelta","text":"","stands_for":{"$":"AttemptFailed","turn":1,"error":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25},"retry_delay":{"$":"Duration","value":0.268381}}}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 4, 1798580205216275914, 'TurnStarted', '{"$":"TurnStarted","turn":1,"attempt":2,"cause":{"$":"Failure","code":"ModelFailed","message":"The model is busy.","reason":"MODEL_FAILED","status":"UNAVAILABLE","violations":[],"retry_after":0.25}}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 5, 1798580205234377584, 'ToolCallStarted', '{"$":"ToolCallStarted","call_id":"call_fb1618bf1bb0a23647bea018","tool_name":"missing","arguments_json":"{\"order\":\"A-7\"}"}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 6, 1798580205244014862, 'ToolCallFailed', '{"$":"ToolCallFailed","call_id":"call_fb1618bf1bb0a23647bea018","tool_name":"missing","error":{"$":"Failure","code":"ToolNotFound","message":"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.","reason":"TOOL_NOT_FOUND","status":"NOT_FOUND","violations":[],"retry_after":null}}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 7, 1798580205250576834, 'TurnStarted', '{"$":"TurnStarted","turn":2,"attempt":1}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 8, 1798580205250730182, 'AssistantDelta', '{"$":"AssistantDelta","text":"ToolNotFound"}');
INSERT INTO public.toolwire_events VALUES ('run_0c44da284f20aaece510c362', 9, 1798580205269650664, 'RunCompleted', '{"$":"RunCompleted","text":"ToolNotFound","output_json":"","usage":{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0},"messages":[{"$":"UserMessage","text":"missing"},{"$":"AssistantMessage","text":"","tool_calls":[{"$":"ToolCall","name":"missing","arguments_json":"{\"order\":\"A-7\"}","id":"call_db7d53a6e35ad936c6d78011"}],"provider_state":"reasoning"},{"$":"ToolResult","tool_call_id":"call_db7d53a6e35ad936c6d78011","content":"{\"error\":{\"code\":\"ToolNotFound\",\"message\":\"No tool is named ''missing''. Tools: look, refund, pack, label, charge, scan.\"}}","is_error":true},{"$":"AssistantMessage","text":"ToolNotFound","tool_calls":[],"provider_state":""}]}');
INSERT INTO public.toolwire_format VALUES (1);
INSERT INTO public.toolwire_replicas VALUES ('replica_36b0a9fdb43bcea4e7abe174', 'shop', 1798580203558021726, 0.5);
INSERT INTO public.toolwire_runs VALUES ('run_4377da373d034e0cefe62a6c', 'shop', 'acme', 'ada', 'desk', '', 'secret', '2db7a85a5559844e3f480296f0a8d9ebb546c7baa2dbfe674a48a2db445c7523', 'running', 1798580204.8077402, NULL, 4, false, 1, 1, 2, 0.0005060189999994691, '"locate unlock"', NULL, '{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"desk","input":"locate unlock","conversation_id":"","request_id":"secret","client_tools":[{"$":"ClientTool","name":"locate","description":"Gives the city.","input_schema_json":""}],"limits":{"$":"Limits","max_turns":7,"max_tool_calls":200,"max_total_tokens":null,"timeout":200.0}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_f36c3047bdbb44fbcc3baffb', 'shop', 'acme', 'ada', 'clerk', '', 'half-way', '785b1cf15100984137b9737593b9e346d9ceae3cefd61a65877d4fafc4682e98', 'running', 1798580204.3984122, NULL, 9, false, 1, 1, 5, 0.014941681999971479, '"pack+label+charge"', NULL, '{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"pack+label+charge","conversation_id":"","request_id":"half-way","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_f025100cd274c60c99ecfd57', 'shop', 'acme', 'ada', 'clerk', '', 'approval', 'ed8f13d307f3de9548be27a62b0b8fd145ba2c574a69c8d5bcc5bbc895740a8b', 'running', 1798580204.1871746, NULL, 8, false, 1, 1, 4, 0.0042622250000476924, '"look refund"', NULL, '{"$":"Assignment","request":{"$":"RunRequest","agent":"clerk","input":"look refund","conversation_id":"","request_id":"approval","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_452533be6a835daa08e15b29', 'shop', 'acme', 'ada', 'clerk', 'parcel', 'files', '0a0b822cb48bc27cbb1761a945fea67bc67c82b834bd855744690d519f9528ad', 'completed', 1798580204.5523314, 1798580204.7757318, 7, false, 1, 1, 4, 0.001573582000105489, '"scan"', '[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0}]', '{"$":"AttachedAssignment","request":{"$":"RunRequest","agent":"clerk","input":"scan","conversation_id":"parcel","request_id":"files","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_runs VALUES ('run_0c44da284f20aaece510c362', 'shop', 'acme', 'ada', 'flaky', '', 'retried', '511cbac1ca8b34b8da9dea49ae939f035785b11bd0f1791015ab9d817aa7fbae', 'completed', 1798580204.901113, 1798580205.2696583, 9, false, 1, 1, 4, 0.271331716000077, '"missing"', '[null,{"$":"Usage","input_tokens":20,"output_tokens":2,"cached_input_tokens":0}]', '{"$":"Assignment","request":{"$":"RunRequest","agent":"flaky","input":"missing","conversation_id":"","request_id":"retried","client_tools":[],"limits":{"$":"Limits","max_turns":20,"max_tool_calls":200,"max_total_tokens":null,"timeout":600}},"principal":{"$":"Principal","subject":"ada","tenant":"acme","scopes":["orders"],"claims":{"$":"Object","value":{"plan":"gold"}}},"trace":{"$":"Object","value":{"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}}}');
INSERT INTO public.toolwire_waits VALUES ('run_f025100cd274c60c99ecfd57', 'call_55a784325f092ab2eb8191a5', 8, 'finance', true, '{"$":"ToolCallWaiting","call_id":"call_55a784325f092ab2eb8191a5","tool_name":"refund","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_APPROVAL","approval_scope":"finance","expire_time":{"$":"Time","value":"2126-12-05T21:36:44.357633+00:00"}}', NULL);
INSERT INTO public.toolwire_waits VALUES ('run_4377da373d034e0cefe62a6c', 'call_709e54e19fd9e6c6a9f4339f', 4, '', true, '{"$":"ToolCallWaiting","call_id":"call_709e54e19fd9e6c6a9f4339f","tool_name":"locate","arguments_json":"{\"order\":\"A-7\"}","kind":"WAIT_KIND_CLIENT_RESULT","approval_scope":"","expire_time":{"$":"Time","value":"2126-12-05T21:36:44.871864+00:00"}}', NULL);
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
ALTER TABLE ONLY public.toolwire_recoveries
    ADD CONSTRAINT toolwire_recoveries_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.toolwire_replicas
    ADD CONSTRAINT toolwire_replicas_pkey PRIMARY KEY (replica_id);
ALTER TABLE ONLY public.toolwire_runs
    ADD CONSTRAINT toolwire_runs_pkey PRIMARY KEY (run_id);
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
ALTER TABLE ONLY public.toolwire_recoveries
    ADD CONSTRAINT toolwire_recoveries_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.toolwire_waits
    ADD CONSTRAINT toolwire_waits_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.toolwire_runs(run_id) ON DELETE CASCADE;
