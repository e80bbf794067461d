package idwell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs the README's own code. */
class ReadmeTest {
  private static final Path README = Path.of(System.getProperty("basedir", "."), "README.md");

  @TempDir Path folder;

  @Test
  void snowflakes() throws Exception {
    assertLinesMatch(List.of("\\d{19} was made at 2\\S+Z"), run(codeUnder("Use")));
  }

  @Test
  void tickets() throws Exception {
    assertEquals(List.of("invoice 1"), run(codeUnder("Tickets")));
  }

  @Test
  void jacksonPrintsWhatTheCommentsSay() throws Exception {
    String code = codeUnder("IDs in JSON");
    List<String> comments =
        Pattern.compile("// (.*)").matcher(code).results().map(m -> m.group(1)).toList();
    assertEquals(2, comments.size());
    assertEquals(comments, run(code));
  }

  private static String codeUnder(String heading) throws IOException {
    String section = Files.readString(README).split("\n## " + heading + "\n")[1];
    return section.split("```java\n")[1].split("```")[0];
  }

  private List<String> run(String code) throws Exception {
    PrintStream stdout = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    try (FakeServer server = new FakeServer();
        URLClassLoader loader =
            new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
      server.answer = server::grantAsFirst;
      compile(code.replace("http://127.0.0.1:7480", server.url()));
      System.setOut(new PrintStream(printed, true, UTF_8));
      loader.loadClass("Recipe").getMethod("run").invoke(null);
    } finally {
      System.setOut(stdout);
    }
    return printed.toString(UTF_8).lines().toList();
  }

  private void compile(String code) throws IOException {
    String imports = code.lines().filter(line -> line.startsWith("import ")).collect(joining("\n"));
    String source = "%s public class Recipe { public static void run() throws Exception { %s } }";
    Path file = folder.resolve("Recipe.java");
    Files.writeString(file, source.formatted(imports, code.substring(imports.length())));
    String libraries =
        System.getProperty("surefire.test.class.path", System.getProperty("java.class.path"));
    assertEquals(
        0,
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, null, "-cp", libraries, file.toString()));
  }
}
