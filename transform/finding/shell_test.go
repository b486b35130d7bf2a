package finding

import (
	"os/exec"
	"testing"
)

func TestAShellReadsBackEachWord(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no sh to ask")
	}
	for _, text := range []string{"", "my plans/a.yaml", "it's", `a"b\c`, "$HOME", "`echo x`", "a;b|c&d", "*", "~", "#x", "{a,b}", "a\nb", "=x", "köln.yaml"} {
		out, err := exec.CommandContext(t.Context(), shell, "-c", "printf '[%s]' "+ShellWord(text)).Output()
		if err != nil || string(out) != "["+text+"]" {
			t.Errorf("%s is read as %s, %v", ShellWord(text), out, err)
		}
	}
}

func TestShellPath(t *testing.T) {
	for path, want := range map[string]string{"plans/a-2.yaml": "plans/a-2.yaml", "a.proto#M": "a.proto#M", "-a.yaml": "./-a.yaml", "-a b": "'./-a b'"} {
		if got := ShellPath(path); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
