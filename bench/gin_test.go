package bench

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/gin-gonic/gin/binding"
	"github.com/go-playground/validator/v10"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

func bind[T any](c *gin.Context) {
	var body T
	err := c.ShouldBindJSON(&body)
	problems, _ := errors.AsType[validator.ValidationErrors](err)
	for _, p := range problems {
		c.String(http.StatusBadRequest, "%s %s;", p.Field(), p.Tag())
	}
	if err != nil && problems == nil {
		c.String(http.StatusBadRequest, "%v", err)
	}
}

func TestRegisterUnderGin(t *testing.T) {
	type envelope struct {
		Tenant  string                        `json:"tenant" binding:"required"`
		Request contract.ObservationV2Request `json:"request"`
	}
	gin.SetMode(gin.TestMode)
	validate.Register(binding.Validator.Engine().(*validator.Validate))
	router := gin.New()
	router.POST("/plain", bind[contract.ObservationV2Request])
	router.POST("/wrapped", bind[envelope])

	manager := bodyOf(t, report(t, 10))
	edit := func(from, to string) []byte { return bytes.Replace(manager, []byte(from), []byte(to), 1) }
	for _, c := range []struct {
		path string
		body []byte
		want string
	}{
		{"/plain", manager, ""},
		{"/plain", bodyOf(t, report(t, 0)), ""},
		{"/plain", edit(`"node-1"`, `"node 1"`), "nodeId format;"},
		{"/plain", edit(`"active"`, `"busy"`), "observation.managerSnapshot.nodes[0].availability enum;"},
		{"/plain", edit(`"active"`, `"drain"`), "observation.managerSnapshot.snapshotDigest digest;"},
		{"/wrapped", fmt.Appendf(nil, `{"tenant":"t","request":%s}`, manager), ""},
		{"/wrapped", fmt.Appendf(nil, `{"request":%s}`, edit(`:41,`, `:0,`)), "Tenant required;observation.observationSequence range;"},
	} {
		reply := httptest.NewRecorder()
		router.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, c.path, bytes.NewReader(c.body)))
		require.Equal(t, c.want, reply.Body.String())
		require.Equal(t, c.want == "", reply.Code == http.StatusOK)
	}
}
