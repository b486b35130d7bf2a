package connect

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const useSASL = "security.protocol=SASL_PLAINTEXT"

func TestPasswordsInBothDialects(t *testing.T) {
	ca := newCA(t)
	for mechanism, module := range map[string]string{"PLAIN": "plain.Plain", "SCRAM-SHA-256": "scram.Scram", "SCRAM-SHA-512": "scram.Scram"} {
		_, config := newBroker(t, kfake.TLS(ca.issue("broker").server()), kfake.EnableSASL(), kfake.Superuser(mechanism, "app", secret))
		trust := "ssl.ca.pem=" + continued(ca.certificatePEM())
		java := []string{"security.protocol=SASL_SSL", trust, "sasl.mechanism=" + mechanism,
			fmt.Sprintf(`sasl.jaas.config=org.apache.kafka.common.security.%sLoginModule required username=app password=%q ;`, module, secret)}
		attempt(t, config, "", java...)
		attempt(t, config, "", "security.protocol=sasl_ssl", trust, "sasl.mechanisms="+mechanism, "sasl.username=app", "sasl.password="+secret)
		attempt(t, config, "security.protocol, now SSL", useTLS, trust)
		config.Properties = map[string]string{"sasl.password": secret + "x"}
		attempt(t, config, "check the credentials", java...)
	}
}

// acceptingBroker takes any SASL message, for mechanisms that kfake lacks, and returns the last one on request.
func acceptingBroker(t *testing.T, mechanism string, reply []byte) (Config, func() string) {
	broker, config := newBroker(t)
	var last atomic.Value
	last.Store("")
	broker.ControlKey(int16(kmsg.SASLHandshake), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		if got := req.(*kmsg.SASLHandshakeRequest).Mechanism; got != mechanism {
			return nil, fmt.Errorf("mechanism %s", got), true
		}
		return req.ResponseKind(), nil, true
	})
	broker.ControlKey(int16(kmsg.SASLAuthenticate), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		last.Store(string(req.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes))
		resp := req.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		resp.SASLAuthBytes = reply
		return resp, nil, true
	})
	return config, func() string { return last.Swap("").(string) }
}

// serve starts a web server, with TLS unless config is nil.
func serve(t *testing.T, config *tls.Config, handler http.Handler) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if server.TLS = config; config != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server.URL
}

// newTokenEndpoint grants the client "app" a token made of the secret and the scope. Its refusals repeat the request.
func newTokenEndpoint(t *testing.T, config *tls.Config) (string, *atomic.Int32) {
	var granted atomic.Int32
	return serve(t, config, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, password, _ := r.BasicAuth(); id != "app" || password != secret || r.FormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, password+r.FormValue("client_secret"))
			return
		}
		granted.Add(1)
		fmt.Fprintf(w, `{"access_token":"%s.%s","expires_in":3600}`, secret, r.FormValue("scope"))
	})), &granted
}

func TestOAuthBearer(t *testing.T) {
	ca := newCA(t)
	config, received := acceptingBroker(t, "OAUTHBEARER", nil)
	endpoint, granted := newTokenEndpoint(t, ca.issue("idp").server())
	caFile := writeFile(t, ca.certificatePEM())
	common := useSASL + "\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=" + endpoint
	librdkafka := "sasl.oauthbearer.method=oidc\nhttps.ca.location=" + caFile + "\nsasl.oauthbearer.scope=kafka\nsasl.oauthbearer.extensions=pool=p1\n" +
		"sasl.oauthbearer.client.id=app\nsasl.oauthbearer.client.secret=" + secret
	java := `sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required clientId="app" \
  clientSecret="` + secret + `" scope="kafka" extension_pool="p1" ssl.truststore.type=PEM ssl.truststore.location="` + caFile + `";`
	for _, dialect := range []string{librdkafka, java} {
		attempt(t, config, "", common, dialect)
		if got, want := received(), "n,,\x01auth=Bearer "+secret+".kafka\x01pool=p1\x01\x01"; got != want {
			t.Errorf("the broker got %q, want %q", got, want)
		}
		if n := granted.Swap(0); n != 1 {
			t.Errorf("%d tokens were fetched, want one for all connections", n)
		}
	}
	attempt(t, config, "answered 401 Unauthorized; check the sasl settings", common, librdkafka+"x")

	attempt(t, config, "", common, "sasl.oauthbearer.token.endpoint.url=file:"+writeFile(t, []byte(secret+"\n")))
	if got := received(); !strings.Contains(got, "Bearer "+secret+"\x01") {
		t.Errorf("with a token file, the broker got %q", got)
	}
}

// isolateAWS leaves the SDK nothing to find but a credentials file with one profile.
func isolateAWS(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, nil))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", writeFile(t, []byte("[team]\naws_access_key_id=PROFILEKEY\naws_secret_access_key="+secret)))
}

const iamModule = "sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required"

func TestMSKIAM(t *testing.T) {
	isolateAWS(t)
	config, received := acceptingBroker(t, "AWS_MSK_IAM", []byte(`{"version":"2020_10_22","request-id":"1"}`))
	common := useSASL + "\nsasl.mechanism=AWS_MSK_IAM\nsasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler"
	attempt(t, config, "no AWS credentials", common, iamModule+";")

	t.Setenv("AWS_ACCESS_KEY_ID", "STATICKEY")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	t.Setenv("AWS_ENDPOINT_URL_STS", serve(t, nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>KEYOF%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
			<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, path.Base(r.FormValue("RoleArn")), secret)
	})))
	for options, key := range map[string]string{"": "STATICKEY", ` awsProfileName="team"`: "PROFILEKEY", ` awsRoleArn="arn:aws:iam::1:role/COPIER"`: "KEYOFCOPIER"} {
		attempt(t, config, "", common, iamModule+options+";")
		if got := received(); !strings.Contains(got, `"x-amz-credential":"`+key+"/") || !strings.Contains(got, "/eu-west-1/kafka-cluster/") || strings.Contains(got, secret) {
			t.Errorf("with options %q the broker got %s", options, got)
		}
	}
}

func TestMSKIAMOverOAuthBearer(t *testing.T) {
	isolateAWS(t)
	t.Setenv("AWS_PROFILE", "team")
	config, received := acceptingBroker(t, "OAUTHBEARER", nil)
	attempt(t, config, "", useSASL, "sasl.mechanism=OAUTHBEARER", "sasl.login.callback.handler.class=software.amazon.msk.auth.iam."+iamOAuthHandler,
		"sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;")
	_, token, _ := strings.Cut(strings.TrimRight(received(), "\x01"), "Bearer ")
	signed, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || !strings.Contains(string(signed), "kafka.eu-west-1.") || !strings.Contains(string(signed), "X-Amz-Credential=PROFILEKEY") {
		t.Errorf("the token is %q, %v", signed, err)
	}
}

func TestRegionOfBrokerNames(t *testing.T) {
	for name, want := range map[string]string{
		"b-1.demo.abc123.c2.kafka.us-east-1.amazonaws.com:9098":    "us-east-1",
		"boot-x.c1.kafka-serverless.us-gov-west-1.amazonaws.com:9": "us-gov-west-1",
		"vpce-1.kafka.eu-north-1.vpce.amazonaws.com:9098":          "eu-north-1",
	} {
		if m := mskRegion.FindStringSubmatch(name); m == nil || m[1] != want {
			t.Errorf("%s: %v, want %s", name, m, want)
		}
	}
}
