"""What the tests of the Java, Go and TypeScript clients are built from."""
