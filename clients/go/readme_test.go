package idwell_test

import (
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"idwell.example/idwell"
)

// TestMain gives the examples a server.
func TestMain(m *testing.M) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, idwell.ServeFake())
	os.Setenv("ID_SERVERS", "http://"+listener.Addr().String())
	m.Run()
}

func TestTheReadmesCodeIsThatOfTheExamples(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(text)), " ")
	}
	examples := read("example_test.go")
	blocks := regexp.MustCompile("```go (.*?) ```").FindAllStringSubmatch(read("README.md"), -1)
	if want := strings.Count(examples, "func Example"); len(blocks) != want {
		t.Errorf("the README has %d blocks of Go, for %d examples", len(blocks), want)
	}
	for _, block := range blocks {
		if !strings.Contains(examples, block[1]) {
			t.Errorf("no example has: %s", block[1])
		}
	}
}

// This example's output varies, so go test does not run it by itself.
func TestTheSnowflakeExamplePrintsAnIDAndItsTime(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout := os.Stdout
	os.Stdout = writer
	ExampleOpenSnowflakes()
	os.Stdout = stdout
	writer.Close()
	if printed, _ := io.ReadAll(reader); !regexp.MustCompile(`^\d{19} 20\d\d-.* UTC <nil>\n$`).Match(printed) {
		t.Errorf("it printed %q", printed)
	}
}
