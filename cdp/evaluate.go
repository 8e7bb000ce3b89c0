package cdp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/cdp/js"
	"browseragent/cdp/wire"
)

const (
	evaluateLimit = 30 * time.Second
	// largestValue is in bytes of JSON.
	largestValue = 32 << 20
)

// ScriptError is an exception that a caller's script threw.
type ScriptError struct {
	Message string
	Syntax  bool
}

func (e *ScriptError) Error() string { return "the script threw " + e.Message }

// Evaluate runs an expression in the page as the DevTools console would, and returns its value as JSON; nil for undefined.
func (t *Tab) Evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	if err := t.main.watch(ctx); err != nil {
		return nil, err
	}
	const group = "evaluate"
	defer t.session.send(proto.RuntimeReleaseObjectGroup{ObjectGroup: group})
	limited, cancel := context.WithTimeout(ctx, evaluateLimit)
	defer cancel()
	t.acted = t.main
	// As in the console, braces around the whole of it mean an object if they can.
	if trimmed := strings.TrimSpace(expression); strings.HasPrefix(trimmed, "{") && strings.HasSuffix(trimmed, "}") {
		if _, err := t.runScript(limited, proto.RuntimeEvaluate{Expression: "() => (" + trimmed + ")", ObjectGroup: group}); err == nil {
			expression = "(" + trimmed + ")"
		}
	}
	value, err := t.runScript(limited, proto.RuntimeEvaluate{Expression: expression, ObjectGroup: group, ReplMode: true, AwaitPromise: true,
		IncludeCommandLineAPI: true, UserGesture: true, AllowUnsafeEvalBlockedByCSP: true})
	if err == nil && value.Subtype == "promise" {
		value, err = t.runScript(limited, proto.RuntimeAwaitPromise{PromiseObjectID: value.ObjectID})
	}
	if err == nil && value.ObjectID != "" {
		value, err = t.runScript(limited, proto.RuntimeCallFunctionOn{ObjectID: value.ObjectID, FunctionDeclaration: js.Format,
			Arguments: []*proto.RuntimeCallArgument{{ObjectID: value.ObjectID}}, ReturnByValue: true})
	}
	if limited.Err() != nil {
		t.session.unstick(context.WithoutCancel(ctx), 200*time.Millisecond)
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the script did not finish in %s and was stopped; use wait_for to wait for the page", evaluateLimit))
	}
	if errors.Is(err, wire.ErrTooLarge) || len(value.Value) > largestValue {
		return nil, fmt.Errorf("the script's value is larger than %d MB; return less", largestValue>>20)
	} else if err := t.browser.locked(t.refused); err != nil {
		return nil, err // the script itself has fetched from a refused address
	}
	if value.UnserializableValue != "" {
		return json.Marshal(value.UnserializableValue)
	}
	return value.Value, err
}

func (t *Tab) runScript(ctx context.Context, request wire.Request) (remoteObject, error) {
	var e evaluation
	err := t.session.callWithin(ctx, 2*evaluateLimit, request, &e)
	if errors.As(err, new(*wire.Error)) {
		return e.Result, errDocumentGone
	} else if err != nil || e.ExceptionDetails == nil {
		return e.Result, err
	}
	thrown := e.ExceptionDetails.Exception
	message := cmp.Or(thrown.Description, string(thrown.Value), e.ExceptionDetails.Text)
	return remoteObject{}, &ScriptError{fmt.Sprintf("%.1000s", message), thrown.ClassName == "SyntaxError"}
}
