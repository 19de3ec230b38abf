package agentsuite_test

import (
	"bytes"
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/agentsuite"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

type object = map[string]any

// model is a small agent that shares no code with package agent. It is correct unless it has a fault.
// Its clock is 4 s ahead, and its pauses are drawn from zero to 300 ms.
type model struct {
	agentsuite.Settings
	fault  string
	client http.Client

	mu       sync.Mutex
	inHand   map[string]bool
	finished map[string]string
}

func modelWith(fault string) agentsuite.Agent {
	return agentsuite.Agent{Run: func(ctx context.Context, settings agentsuite.Settings) error {
		m := &model{Settings: settings, fault: fault, inHand: map[string]bool{}, finished: map[string]string{}}
		m.client.Transport = &http.Transport{}
		defer m.client.CloseIdleConnections()
		if !m.has("has no timeout") {
			m.client.Timeout = settings.RequestTimeout
		}
		if !m.has("follows redirects") {
			m.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		}
		if status := m.heartbeat(ctx); status != http.StatusOK && m.has("needs the heartbeat endpoint") {
			return fmt.Errorf("heartbeat: status %d", status)
		}
		var loops sync.WaitGroup
		defer loops.Wait()
		queue := make(chan json.RawMessage, 1000)
		loops.Go(func() { m.report(ctx) })
		loops.Go(func() { m.sample(ctx, queue) })
		if m.has("reports twice at once") {
			loops.Go(func() { m.report(ctx) })
		}
		for action := range queue {
			m.work(ctx, action)
		}
		return nil
	}}
}

func (m *model) has(fault string) bool { return m.fault == fault }

func (m *model) now() contract.Millis {
	if m.has("stamps seconds") {
		return contract.Millis(time.Now().Unix())
	}
	return contract.MillisOf(time.Now().Add(4 * time.Second))
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (m *model) pause(ctx context.Context) {
	if !m.has("never pauses") {
		sleep(ctx, 2*time.Millisecond+rand.N(300*time.Millisecond))
	}
}

// post returns status 0 when there is no answer.
func (m *model) post(ctx context.Context, path string, body object) (status int, reply []byte) {
	body["nodeId"], body["nodeToken"] = m.NodeID, m.Token
	if m.has("sends another token") {
		body["nodeToken"] = "Bearer:" + m.Token.Reveal()
	}
	data, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+path, bytes.NewReader(data))
	response, err := m.client.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	reply, _ = io.ReadAll(response.Body)
	if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); !m.has("does only what it must") {
		sleep(ctx, time.Duration(seconds)*time.Second)
	}
	return response.StatusCode, reply
}

func (m *model) heartbeat(ctx context.Context) (status int) {
	now := contract.MillisOf(time.Now())
	status, _ = m.post(ctx, contract.HeartbeatEndpoint, object{
		"metrics": contract.NodeMetrics{Timestamp: now},
		"runtimeInfo": object{
			"runtime": "spark", "nodeId": m.NodeID, "platform": "linux", "arch": "amd64", "sparkVersion": "model",
			"cloudlyConnectionStatus": "connected", "dockerAvailable": false, "checkedAt": now,
		},
	})
	return status
}

func (m *model) report(ctx context.Context) {
	session, sequence, at := cryptorand.Text(), int64(1), m.now()
	if m.has("reports in V1") {
		m.post(ctx, contract.ObservationV1Endpoint, object{"observation": object{
			"schemaVersion": 1, "reporterSessionId": session, "observationSequence": sequence, "observedAt": at, "state": "not-member",
		}})
		return
	}
	if m.has("has a fixed session id") {
		session = m.NodeID
	}
	for ctx.Err() == nil {
		o := contract.NewObservationV2Worker("worker-1").Stamped(session, sequence, at)
		status, body := m.post(ctx, contract.ObservationV2Endpoint, object{"observation": o})
		receipt, err := validate.ParseReceipt(body, contract.ObservationV2Request{NodeID: m.NodeID, NodeToken: m.Token, Observation: o})
		if m.has("does not bind receipts") {
			receipt, err = validate.Parse[contract.ObservationV2Response](body)
		}
		if m.has("does not validate receipts") && status == 200 {
			err = json.Unmarshal(body, &receipt)
		}
		answered := err == nil && (status == 200 || !m.has("reads receipts only under 200"))
		unsure := !answered && (status < 300 || status == 408 || status == 429 && !m.has("takes 429 for a refusal") || status >= 500)
		untimely := receipt.Code == "observation-too-old" || receipt.Code == "observation-from-future" || receipt.Code == "observation-time-not-advancing"
		switch {
		case unsure && m.has("observes again after a lost reply"):
		case unsure && m.has("moves on after an error"), untimely && m.has("counts a rejection"):
			sequence++
		case unsure, receipt.Retryable && !m.has("leaves the session after a race"),
			untimely && m.has("repeats an untimely observation"), status == 401 && m.has("repeats after 401"):
			m.pause(ctx)
			continue
		case !answered, untimely, receipt.Code != "" && m.has("never leaves its session"):
		case receipt.Code == "" && !m.has("never counts"):
			sequence++
		case receipt.Code != "" && m.has("keeps its sequence in a new session"):
			session = cryptorand.Text()
		case receipt.Code != "":
			session, sequence = cryptorand.Text(), 1
		}
		if answered || !m.has("never pauses") {
			sleep(ctx, m.ObservationInterval)
		}
		at = m.now()
	}
}

func (m *model) sample(ctx context.Context, queue chan<- json.RawMessage) {
	defer close(queue)
	for ; ctx.Err() == nil; sleep(ctx, m.SampleInterval) {
		sample := contract.NodeMetricsSample{Timestamp: m.now()}
		if m.has("sends a negative reading") {
			sample.MemoryUsedMB = -1
		}
		status, body := m.post(ctx, contract.MetricsSampleEndpoint, object{"sample": sample})
		if status != 200 && m.has("stops sampling after an error") {
			<-ctx.Done()
		}
		if _, err := validate.Parse[contract.MetricsSampleResponse](body); err != nil && m.has("validates the reply as a whole") {
			continue
		}
		var reply struct{ PendingActions []json.RawMessage }
		_ = json.Unmarshal(body, &reply)
		for _, action := range reply.PendingActions {
			m.mu.Lock()
			if id := idOf(action); id != "" && (!m.inHand[id] || m.has("queues every repeat")) {
				m.inHand[id] = true
				queue <- action
			}
			m.mu.Unlock()
		}
	}
}

func idOf(action []byte) string {
	var entry struct{ ID string }
	_ = json.Unmarshal(action, &entry)
	return entry.ID
}

func (m *model) work(ctx context.Context, action []byte) {
	id := idOf(action)
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.inHand, id)
	}()
	_, err := validate.Parse[contract.NodeAction](action)
	if m.has("refuses unknown members") && bytes.Contains(action, []byte("addedLater")) {
		err = errors.New("unknown member")
	}
	switch {
	case m.finished[id] != "" && m.has("fails what it has finished"):
		m.finished[id] = "failed"
	case m.finished[id] != "" && !m.has("does only what it must") && !m.has("queues every repeat"):
	case err != nil && m.has("ignores invalid actions"):
		return
	case err != nil && !m.has("runs invalid actions"):
		m.finished[id] = "failed"
	case m.has("posts no start"), m.postStatus(ctx, id, "running"), m.has("starts when refused"):
		m.finished[id] = "succeeded"
	default:
		return
	}
	m.postStatus(ctx, id, m.finished[id])
}

func (m *model) postStatus(ctx context.Context, id, status string) (accepted bool) {
	for ; ctx.Err() == nil; m.pause(ctx) {
		code, body := m.post(ctx, contract.ActionResultEndpoint, object{"actionId": id, "status": status})
		response, err := validate.Parse[contract.ActionResultResponse](body)
		switch {
		case code == 200 && err == nil && (response.Accepted || !m.has("insists on a refused result")):
			return response.Accepted
		case m.has("posts a result once") && status != "running":
			return false
		case m.has("takes no answer for a yes"):
			return true
		}
	}
	return false
}
