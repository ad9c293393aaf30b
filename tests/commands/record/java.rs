//! JVMs, however they are started.

use super::*;
use crate::support::{assert_has, has_program, has_time_for, or_skip};

#[test]
fn java_is_recorded_with_its_options_output_and_status_and_without_its_environment() {
    if !has_program("java") {
        return;
    }
    let folder = Scratch::new().and("App.java", huge_java());
    let mut command = folder.command("--json record -o my␣run,1 -- java App.java");
    command.env("JAVA_TOOL_OPTIONS", "-Dgreeting=hello").env("A_SECRET", "hunter2");
    let run = Run::of(command, b"");
    assert_eq!(
        (run.stdout.lines().next(), summary(&run)["exit_status"].as_i64()),
        (Some("hello"), Some(3))
    );
    assert!(findings(&folder, "my␣run,1").contains(&"App.huge".to_owned()));
    let names = files(&folder, "my run,1");
    assert_eq!(names.len(), 3, "{names:?}");
    for name in names {
        assert!(
            !folder.read(&format!("my run,1/{name}")).windows(7).any(|bytes| bytes == b"hunter2")
        );
    }
}

#[test]
fn a_jvm_that_a_script_starts_elsewhere_and_its_child_are_each_recorded() {
    if !has_time_for("javac") {
        return;
    }
    let parent = r#"public class Parent { public static void main(String[] args) throws Exception {
        String java = System.getProperty("java.home") + "/bin/java";
        new ProcessBuilder(java, "-cp", "..", "Spin", "300").inheritIO().start().waitFor();
    } }"#;
    let folder = with_spin_class().and("sub/Parent.java", parent);
    prepare(&folder, "javac sub/Parent.java");
    let folder = with_executable(folder, "go", "#!/bin/sh\ncd sub\njava -Xmx99m Parent\necho done");
    let run = folder.run("record -o run -- ./go");
    assert!(run.stdout.starts_with("spinning\ndone\n"), "{}", run.stdout);
    assert_eq!(run.stderr, "");
    assert_sampled(&folder, "Spin.spin");
    let (parent, child) = (process(&folder, "Parent"), process(&folder, "Spin"));
    assert_eq!(child["parent_pid"], parent["pid"]);
    assert_eq!(parent["flags"], serde_json::json!(["-Xmx99m"]));
    assert_eq!(process(&folder, "go")["is_launcher"], true);
    // A JFR file and a compilation log, and nothing of perf's.
    assert_eq!(child["files"].as_array().unwrap().len(), 2);
}

#[test]
fn a_users_flag_that_jitlens_gives_in_other_cases_reaches_the_jvm() {
    if !has_time_for("java") {
        return;
    }
    let source = r#"public class Flags { public static void main(String[] args) {
        System.out.println(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());
    } }"#;
    let flags = "-XX:+PreserveFramePointer -XX:+DisplayVMOutputToStderr -XX:+StartAttachListener";
    for mode in ["", "--light"] {
        let folder = Scratch::new().and("Flags.java", source);
        let folder = with_executable(folder, "go", "#!/bin/sh\njava Flags.java");
        let mut command = folder.command(&format!("record {mode} -o run -- ./go"));
        command.env("JAVA_TOOL_OPTIONS", flags);
        let run = Run::of(command, b"");
        assert_has(&run.stdout, &flags.replace(' ', ", "));
        assert_eq!(run.stderr, format!("Picked up JAVA_TOOL_OPTIONS: {flags}\n"));
        let listed = Vec::from_iter(flags.split(' '));
        assert_eq!(process(&folder, "Flags.java")["flags"], serde_json::json!(listed));
    }
}

#[test]
fn ant_and_its_fork_are_recorded_and_the_forks_output_is_its_own() {
    if !has_time_for("ant") {
        return;
    }
    let build = r#"<project default="go"><target name="go">
        <java classname="Spin" classpath="." fork="true"><arg value="300"/></java>
    </target></project>"#;
    let folder = with_spin_class().and("build.xml", build);
    let run = folder.run("record -o run -- ant");
    assert_has(&run.stdout, "go:\n     [java] spinning\n\nBUILD SUCCESSFUL");
    assert_eq!(run.stderr, "");
    assert_sampled(&folder, "Spin.spin");
    assert_eq!(process(&folder, "org.apache.tools.ant.launch.Launcher")["is_launcher"], true);
}

#[test]
fn maven_and_its_test_fork_are_recorded() {
    const REPOSITORY: &str = "/usr/share/maven-repo";
    let plugin = format!("{REPOSITORY}/org/apache/maven/plugins/maven-surefire-plugin/2.17");
    if !has_time_for("mvn") || !or_skip(std::path::Path::new(&plugin).exists(), "no Surefire") {
        return;
    }
    let pom = "<project><modelVersion>4.0.0</modelVersion>
        <groupId>demo</groupId><artifactId>demo</artifactId><version>1</version>
        <dependencies><dependency>
            <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
        </dependency></dependencies></project>";
    let test = r#"public class SpinTest {
        @org.junit.Test public void spins() { Spin.main(new String[] {"300"}); } }"#;
    let folder =
        Scratch::new().and("pom.xml", pom).and("Spin.java", SPIN_JAVA).and("SpinTest.java", test);
    prepare(
        &folder,
        "javac -cp /usr/share/java/junit4.jar -d target/test-classes Spin.java SpinTest.java",
    );
    let run = folder.run(&format!(
        "record -o run -- mvn -o -B -Dmaven.repo.local={REPOSITORY} \
         org.apache.maven.plugins:maven-surefire-plugin:2.17:test"
    ));
    assert_has(&run.stdout, "Tests run: 1, Failures: 0");
    assert!(!format!("{}{}", run.stdout, run.stderr).contains("Picked up"), "{}", run.stderr);
    assert_sampled(&folder, "Spin.spin");
    let maven = process(&folder, "org.codehaus.plexus.classworlds.launcher.Launcher");
    assert_eq!(maven["is_launcher"], true);
    // Only the fork has a compilation log beside its JFR file.
    let has_log = |name: &&String| name.ends_with(".xml");
    assert_eq!(files(&folder, "run").iter().filter(has_log).count(), 1);
    assert_eq!(maven["files"].as_array().unwrap().len(), 1);
    assert!(!maven["flags"].to_string().contains("Log"), "{maven}");
}

#[test]
fn gradle_runs_without_its_daemon_and_its_fork_is_recorded() {
    if !has_time_for("gradle") {
        return;
    }
    let build = "task go(type: Exec) { commandLine 'java', 'Spin', '400' }";
    let folder = with_spin_class().and("build.gradle", build);
    let mut command = folder.command("record -o run -- gradle --offline --quiet go");
    command.env("GRADLE_USER_HOME", folder.path("home"));
    let run = Run::of(command, b"");
    assert!(run.stdout.starts_with("spinning\n"), "{}{}", run.stdout, run.stderr);
    assert_sampled(&folder, "Spin.spin");
    assert!(!manifest(&folder)["notes"].to_string().contains("still running"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_jvm_that_compiles_much_logs_c1s_inlining_only_if_the_user_asks_for_the_log() {
    if !has_time_for("javac") {
        return;
    }
    // The compiler is large enough, and the user's own commands to the JIT must still hold.
    let busy = r#"public class Busy {
        static int small(int n) { return n + 1; }
        static int late(int n) { return small(n) + Math.abs(n); }
        public static void main(String[] args) throws Exception {
            for (int round = 0; round < 15; round++) {
                com.sun.tools.javac.Main.compile(new String[] {"-d", "out", "Busy.java"});
            }
            for (long end = System.nanoTime() + 500000000; System.nanoTime() < end;) late(7);
            System.out.println("done");
        } }"#;
    for (flag, is_whole) in [("", false), ("-XX:+LogCompilation", true)] {
        let folder = Scratch::new().and("Busy.java", busy);
        let run = folder.run(&format!(
            "record -o run -- java {flag} -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet \
             -XX:CompileCommand=exclude,Busy::small Busy.java"
        ));
        assert!(run.stdout.starts_with("done\n\nThe program exited"), "{}", run.stdout);
        let late = folder.text("compiles run --function Busy.late");
        assert_has(&late, "compiled");
        let seen = (late.contains("Inlining in"), late.contains("tiers 1 to 3 inlined"));
        assert_eq!(seen, (is_whole, !is_whole), "{late}");
        let small = folder.run("compiles run --function Busy.small").stdout;
        assert!(!small.contains("of code"), "{small}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_jvm_that_is_killed_leaves_no_attach_socket() {
    if !has_time_for("java") {
        return;
    }
    let source = r#"public class Dies { public static void main(String[] args) throws Exception {
        long pid = ProcessHandle.current().pid();
        System.out.println(new java.io.File("/tmp/.java_pid" + pid).exists());
        new ProcessBuilder("sh", "-c", "kill -KILL " + pid).start().waitFor();
    } }"#;
    let folder = Scratch::new().and("Dies.java", source);
    assert!(folder.run("record -o run -- java Dies.java").stdout.starts_with("true\n"));
    let socket = format!("/tmp/.java_pid{}", process(&folder, "Dies.java")["pid"]);
    assert!(!std::path::Path::new(&socket).exists());
}

#[test]
fn a_light_recording_has_the_jits_work_and_no_jfr_and_is_advised_after_a_short_run() {
    if !has_time_for("javac") {
        return;
    }
    let folder = with_spin_class();
    assert_has(&folder.text("record -- java Spin 1"), "--light");
    folder.text("record --light -o run -- java Spin 200");
    let spin = process(&folder, "Spin");
    assert_eq!(spin["files"], serde_json::json!([format!("jit-pid{}.txt", spin["pid"])]));
    assert_eq!(manifest(&folder)["mode"], "light");
    assert_has(&folder.text("compiles run --function Spin.spin"), "Spin.spin");
}

#[test]
fn a_jvm_without_jfr_runs_also_from_its_own_start_script() {
    if !has_time_for("jlink") {
        return;
    }
    let folder = with_spin_class();
    prepare(&folder, "jlink --add-modules java.management --output image");
    let script = "#!/bin/sh\nDIR=`dirname $0`\n$DIR/java Spin 200";
    let folder = with_executable(folder, "image/bin/app", script);
    for command in ["image/bin/java Spin 200", "image/bin/app"] {
        let run = folder.run(&format!("--json record -- {command}"));
        assert!(run.stdout.starts_with("spinning\n"), "{}", run.stdout);
        assert_eq!(summary(&run)["exit_status"], 0);
        assert_has(&summary(&run)["recording_notes"].to_string(), "jdk.jfr");
    }
}

/// An AOT cache needs JDK 25, but every JVM can be told to ignore the flag.
#[test]
fn beside_an_aot_cache_jfr_is_started_by_attaching() {
    if !has_time_for("javac") {
        return;
    }
    let program = r#"public class App { public static void main(String[] args) throws Exception {
        for (int i = 0; i < 600 && !Thread.getAllStackTraces().toString().contains("JFR Periodic"); i++)
            Thread.sleep(100);
        Spin.main(new String[] {"2000"});
    } }"#;
    let folder = with_spin_class().and("App.java", program);
    prepare(&folder, "javac App.java");
    folder.text("record -o run -- java -XX:+IgnoreUnrecognizedVMOptions -XX:AOTMode=auto App");
    assert_sampled(&folder, "Spin.spin");
    assert_has(&manifest(&folder)["notes"].to_string(), "AOT cache");
}

#[test]
fn each_jvm_gets_only_flags_that_it_knows() {
    let flags = |banner: &str| {
        let script = format!(
            "#!/bin/sh\ncase $1 in -version) echo '{banner}';; --list-modules) echo jdk.jfr;; \
             *) echo \"$JAVA_TOOL_OPTIONS $OPENJ9_JAVA_OPTIONS $*\" > flags;; esac"
        );
        let folder = with_executable(Scratch::new(), "bin/java", &script);
        folder.run("record -- bin/java -Xjit:count=0 App");
        let flags = String::from_utf8(folder.read("flags")).unwrap();
        ["LogCompilation", "StartFlightRecording", "-Xlog", "MergeCompilerOptions -Xjit:verbose"]
            .map(|flag| flags.contains(flag))
    };
    assert_eq!(flags("openjdk version \"1.8.0_222\" OpenJDK"), [true, false, false, false]);
    assert_eq!(flags("openjdk version \"1.8.0_472\" OpenJDK"), [true, true, false, false]);
    assert_eq!(flags("openjdk version \"25-ea\" OpenJDK"), [true, true, false, false]);
    assert_eq!(flags("openjdk version \"21.0.4\" Eclipse OpenJ9 VM"), [false, false, false, true]);
}
