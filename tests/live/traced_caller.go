// Starts work inside a span of its own, and prints the trace id. With "stored" as its second
// argument it starts a durable run, and also prints the run's id.
package main

import (
	"context"
	"fmt"
	"os"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/trace"

	"toolwire"
	"toolwire/toolwirev1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	provider := trace.NewTracerProvider(trace.WithSyncer(must(otlptracegrpc.New(ctx))))
	defer provider.Shutdown(ctx)
	otel.SetTextMapPropagator(propagation.TraceContext{})

	client := must(toolwire.NewClient(os.Args[1], toolwire.Options{}))
	defer client.Close()

	ctx, span := provider.Tracer("caller").Start(ctx, "handle a request")
	defer span.End()
	fmt.Println(span.SpanContext().TraceID())
	if os.Args[2] == "stored" {
		request := &toolwirev1.StartRunRequest{Agent: "clerk", Input: "look refund"}
		fmt.Println(must(client.StartRun(ctx, request)).RunId)
		return
	}
	input := "What is the weather in Lisbon, and what did we spend on travel?"
	must(client.Run(ctx, &toolwirev1.RunAgentRequest{Agent: "assistant", Input: input}).Result())
}
