package gcm.junit;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.ReflectionSupport;

/** Measures the method of a test that has {@link GcmBudget}, without its set-up and tear-down. */
public final class GcmExtension implements InvocationInterceptor {
  @Override
  public void interceptTestMethod(
      Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
      throws Throwable {
    List<GcmBudget> annotations = annotationsOf(context);
    if (annotations.isEmpty()) {
      invocation.proceed();
      return;
    }
    GcmBudget nearest = annotations.get(0);
    List<String> fields = new ArrayList<>();
    for (GcmBudget annotation : annotations) {
      Measurement.addAll(fields, "budget", annotation.value());
      Measurement.addAll(fields, "metric", annotation.metrics());
      Measurement.addAll(fields, "set", annotation.set());
    }
    for (int i = 0; i < nearest.warmup(); i++) {
      callAgain(call);
    }
    try (Measurement measurement = new Measurement(nameOf(context), fields)) {
      for (int i = 1; i < nearest.repeat(); i++) {
        measurement.begin();
        callAgain(call);
        measurement.end(nearest.ops());
      }
      measurement.begin();
      invocation.proceed();
      measurement.end(nearest.ops());
      String notes = measurement.check(context.getExecutionMode() == ExecutionMode.CONCURRENT);
      if (!notes.isEmpty()) {
        context.publishReportEntry("gcm", notes);
      }
    }
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
      throws Throwable {
    interceptTestMethod(invocation, call, context);
  }

  /** The method's own annotation comes first, then those of the classes around it. */
  private static List<GcmBudget> annotationsOf(ExtensionContext context) {
    List<GcmBudget> found = new ArrayList<>();
    for (ExtensionContext at = context; at != null; at = at.getParent().orElse(null)) {
      GcmBudget annotation = AnnotationSupport.findAnnotation(at.getElement(), GcmBudget.class).orElse(null);
      if (annotation != null && !found.contains(annotation)) {
        found.add(annotation);
      }
    }
    return found;
  }

  private static String nameOf(ExtensionContext context) {
    String name = context.getRequiredTestClass().getName() + "." + context.getRequiredTestMethod().getName();
    // Each run of a parameterized or repeated test has a baseline of its own.
    String id = context.getUniqueId();
    return id.contains(":#") ? name + id.substring(id.lastIndexOf('#'), id.length() - 1) : name;
  }

  /** JUnit lets an invocation proceed only once. */
  private static void callAgain(ReflectiveInvocationContext<Method> call) {
    Object[] arguments = call.getArguments().toArray();
    ReflectionSupport.invokeMethod(call.getExecutable(), call.getTarget().orElse(null), arguments);
  }
}
