// Takes the steps that are about streams, files and typed agents.
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/grpc"

	app "conformance-sdk/conformancev1"
	"conformance-sdk/toolwire"
)

// rows gathers a generator's numbers.
type rows []string

// add returns whether to leave the stream.
func (r *rows) add(s *step, number int64) bool {
	s.count("item")
	*r = append(*r, fmt.Sprint(number))
	return s.Leave && len(*r) == 3 && stdin.Scan()
}

func (s *step) count(kind string) {
	s.events = append(s.events, fmt.Sprintf("%d %s", len(s.events)+1, kind))
}

func (s *step) streamTool(ctx context.Context, client *toolwire.Client, opts []grpc.CallOption) (any, error) {
	var numbers rows
	output := object{}
	for event, err := range client.StreamTool(ctx, s.Name, decode(s.Input), opts...) {
		if err != nil {
			return nil, err
		}
		if progress := event.GetProgress(); progress != nil {
			s.count("progress")
			output["progress"] = fmt.Sprint(progress.Message, " ", progress.GetFraction())
		} else if completed := event.GetCompleted(); completed != nil {
			s.count("completed")
			for name, value := range decode(completed.OutputJson) {
				output[name] = value
			}
		} else {
			var row struct{ Number int64 }
			check(json.Unmarshal([]byte(event.GetItem().OutputJson), &row))
			if numbers.add(s, row.Number) {
				break
			}
		}
	}
	output["numbers"] = strings.Join(numbers, " ")
	return output, nil
}

func (s *step) typedStream(ctx context.Context, tools app.ToolServiceClient, opts []grpc.CallOption) (any, error) {
	var numbers rows
	for row, err := range toolwire.Stream(ctx, tools.WatchRows, parse(s.Input, &app.WatchRowsRequest{}), opts...) {
		if err != nil {
			return nil, err
		}
		if numbers.add(s, row.Number) {
			break
		}
	}
	return object{"numbers": strings.Join(numbers, " ")}, nil
}

func (s *step) mirror(ctx context.Context, tools app.ToolServiceClient) (any, error) {
	file := &app.File{Data: make([]byte, s.Size), MediaType: "application/pdf"}
	for i := range file.Data {
		file.Data[i] = byte(i % 251)
	}
	response, err := tools.Mirror(ctx, &app.MirrorRequest{File: file})
	return object{"sha256": fmt.Sprintf("%x", sha256.Sum256(response.GetFile().GetData()))}, err
}

func (s *step) typedRun(ctx context.Context, agents app.AgentServiceClient, opts []grpc.CallOption) (any, error) {
	text := ""
	for event, err := range toolwire.Stream(ctx, agents.RunObedient, &app.RunObedientRequest{Input: s.Input}, opts...) {
		if err != nil {
			return nil, err
		}
		if s.note(event) == "tool_call_started" && s.Leave && stdin.Scan() {
			break
		}
		text = event.GetRunCompleted().GetText()
	}
	return object{"text": text}, nil
}

func (s *step) typedWatch(ctx context.Context, agents app.AgentServiceClient, opts []grpc.CallOption) (any, error) {
	request, text := &app.WatchObedientRequest{RunId: "unknown"}, ""
	if s.Input != "" {
		start := &app.StartObedientRequest{Input: s.Input}
		started, err := agents.StartObedient(ctx, start, opts...)
		if start.RequestId != "" {
			panic("The client changed its caller's request.")
		}
		if err != nil {
			return nil, err
		}
		request.RunId = started.RunId
	}
	for _, until := range []string{"run_started", ""} {
		for event, err := range toolwire.Stream(ctx, agents.WatchObedient, request, opts...) {
			if err != nil {
				return nil, err
			}
			if text = event.GetRunCompleted().GetText(); s.note(event) == until {
				request.AfterSequence = event.Sequence
				break
			}
		}
	}
	return object{"text": text}, nil
}
