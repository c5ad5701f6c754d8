// Follows a script of calls on durable runs.
package main

import (
	"context"
	"encoding/json"

	"google.golang.org/grpc"

	"conformance-sdk/toolwire"
	"conformance-sdk/toolwire/toolwirev1"
)

func (s *step) follow(ctx context.Context, client *toolwire.Client, opts []grpc.CallOption) (any, error) {
	runID, callID, position := "unknown", "", int64(0)
	started, output := map[string]bool{}, object{}

	watch := func(until string) error {
		run := client.WatchRun(ctx, runID, position, opts...)
		for event := range run.Events() {
			position, callID = event.Sequence, event.GetToolCallWaiting().GetCallId()
			if started := event.GetRunStarted(); started != nil {
				output["omitted"] = started.OmittedMessages
			}
			if s.note(event) == until {
				return nil
			}
		}
		answer, err := run.Result()
		output["text"] = answer.GetText()
		return err
	}

	for _, line := range s.Script {
		var run *toolwirev1.Run
		var err error
		switch verb, text := line[0], line[1]; verb {
		case "start":
			run, err = client.StartRun(ctx, &toolwirev1.StartRunRequest{
				Agent: s.Name, Input: text, ConversationId: s.ConversationID, RequestId: s.RequestID,
				ClientTools: []*toolwirev1.ClientTool{{Name: "lent", Description: "The caller runs it."}},
			}, opts...)
		case "watch":
			err = watch(text)
		case "get":
			run, err = client.GetRun(ctx, runID, opts...)
		case "cancel":
			run, err = client.CancelRun(ctx, runID, opts...)
		case "approve":
			run, err = client.ApproveCall(ctx, runID, callID, opts...)
		case "deny":
			run, err = client.DenyCall(ctx, runID, callID, text, opts...)
		case "answer":
			run, err = client.AnswerCall(ctx, runID, callID, json.RawMessage(text), opts...)
		case "fail":
			run, err = client.FailCall(ctx, runID, callID, text, "SOLD_OUT", opts...)
		case "list":
			inputs := []string{}
			filter := &toolwirev1.ListRunsRequest{ConversationId: s.ConversationID, PageSize: 1}
			for listed, failed := range client.ListRuns(ctx, filter, opts...) {
				inputs, err = append(inputs, listed.GetInput()), failed
			}
			output["inputs"] = inputs
		case "conversation":
			var conversation *toolwirev1.Conversation
			conversation, err = client.GetConversation(ctx, s.ConversationID, opts...)
			order := ""
			for _, message := range conversation.GetMessages() {
				if user := message.GetUser(); user != nil {
					order += user.Text[:1]
				}
			}
			output["messages"], output["order"] = len(conversation.GetMessages()), order
			output["next_page_token"] = conversation.GetNextPageToken()
		case "delete":
			err = client.DeleteConversation(ctx, s.ConversationID, opts...)
		default:
			panic("unknown verb: " + verb)
		}
		if err != nil {
			return nil, err
		}
		if run != nil {
			if !started[run.RunId] {
				runID, position, started[run.RunId] = run.RunId, 0, true
			}
			output["state"], output["runs"] = run.State, len(started)
		}
	}
	return output, nil
}
