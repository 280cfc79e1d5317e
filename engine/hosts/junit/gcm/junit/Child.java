package gcm.junit;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.opentest4j.AssertionFailedError;

/** A {@code gcm serve} process, and its line protocol. It ends when this JVM does. */
final class Child {
  private static final String SPECIAL = "\\\t\n\r";
  private static final String LETTERS = "\\tnr";

  private final Process process;
  private final Writer requests;
  private final BufferedReader replies;

  Child() {
    try {
      process = new ProcessBuilder("gcm", "serve").redirectError(ProcessBuilder.Redirect.INHERIT).start();
    } catch (IOException error) {
      throw new AssertionFailedError("gcm: cannot run `gcm`; install it and put it on PATH", error);
    }
    requests = new BufferedWriter(new OutputStreamWriter(process.getOutputStream(), StandardCharsets.UTF_8));
    replies = new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8));
  }

  /** Each field is NAME=VALUE. */
  void send(String verb, List<String> fields) {
    StringBuilder line = new StringBuilder(verb);
    for (String field : fields) {
      line.append('\t');
      for (char character : field.toCharArray()) {
        int special = SPECIAL.indexOf(character);
        if (special >= 0) {
          line.append('\\').append(LETTERS.charAt(special));
        } else {
          line.append(character);
        }
      }
    }
    try {
      requests.write(line.append('\n').toString());
      requests.flush();
    } catch (IOException error) {
      throw ended(error);
    }
  }

  String ask(String verb, List<String> fields) {
    send(verb, fields);
    String reply;
    try {
      reply = replies.readLine();
    } catch (IOException error) {
      throw ended(error);
    }
    if (reply == null) {
      throw ended(null);
    }
    StringBuilder text = new StringBuilder();
    for (int i = reply.indexOf('\t') + 1; i < reply.length(); i++) {
      char character = reply.charAt(i);
      text.append(character == '\\' ? SPECIAL.charAt(LETTERS.indexOf(reply.charAt(++i))) : character);
    }
    if (!reply.startsWith("ok\t")) {
      throw new AssertionFailedError("gcm: " + text);
    }
    return text.toString();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  private static AssertionFailedError ended(Throwable cause) {
    String message = "gcm: `gcm serve` ended without a reply; is the gcm on PATH too old?";
    return new AssertionFailedError(message, cause);
  }
}
