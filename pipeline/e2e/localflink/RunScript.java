import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.command.SetOperation;

/**
 * Runs a Flink SQL script on a mini-cluster: RunScript SCRIPT [KEY=VALUE]...
 *
 * <p>As each job begins to run, it prints "running".
 */
public final class RunScript {
  /** A semicolon, or anything in which one would not end a statement. */
  private static final Pattern TOKEN = Pattern.compile(";|'[^']*+'|`[^`]*+`|--[^\r\n]*+|/\\*(?s:.*?)\\*/");

  public static void main(String[] args) {
    haltWithParent();
    try {
      Map<String, String> overrides = new HashMap<>();
      for (String setting : List.of(args).subList(1, args.length)) {
        String[] parts = setting.split("=", 2);
        overrides.put(parts[0], parts[1]);
      }
      run(Files.readString(Path.of(args[0])), overrides);
    } catch (Throwable failure) {
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        System.err.println("failed: " + cause);
      }
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  /** The parent holds our standard input, and the system closes that however the parent ends. */
  private static void haltWithParent() {
    new Thread(() -> {
      try {
        System.in.transferTo(OutputStream.nullOutputStream());
      } catch (IOException closed) {
        System.err.println(closed);
      }
      Runtime.getRuntime().halt(2);
    }).start();
  }

  private static void run(String script, Map<String, String> overrides) throws Exception {
    var tables = (TableEnvironmentInternal) TableEnvironment.create(Configuration.fromMap(overrides));
    for (String statement : statements(script)) {
      Operation operation = tables.getParser().parse(statement).get(0);
      if (operation instanceof SetOperation set) {
        String key = set.getKey().orElseThrow();
        tables.getConfig().set(key, overrides.getOrDefault(key, set.getValue().orElseThrow()));
        continue;
      }
      JobClient job = tables.executeInternal(operation).getJobClient().orElse(null);
      if (job != null) {
        follow(job);
      }
    }
  }

  private static void follow(JobClient job) throws Exception {
    var result = job.getJobExecutionResult();
    while (!result.isDone() && job.getJobStatus().get().ordinal() < JobStatus.RUNNING.ordinal()) {
      Thread.sleep(10);
    }
    System.out.println("running");
    result.get();
  }

  private static List<String> statements(String script) {
    List<String> statements = new ArrayList<>();
    int start = 0;
    for (Matcher token = TOKEN.matcher(script); token.find(); ) {
      if (token.group().equals(";")) {
        statements.add(script.substring(start, token.start()));
        start = token.end();
      }
    }
    return statements;
  }
}
